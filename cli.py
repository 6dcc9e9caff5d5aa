"""Run facerec from a checkout: `python cli.py --help`."""

from facerec.commands import main

if __name__ == "__main__":
    main()
