"""`python -m facerec`."""

from facerec.commands import main

if __name__ == "__main__":
    main()
