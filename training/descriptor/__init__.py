"""Train the descriptor network, with dlib's as its teacher."""
