"""Lets `python -m exactboard` stand for the command."""

from exactboard.cli.main import main

if __name__ == "__main__":
    main()
