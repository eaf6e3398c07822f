"""`python -m peakmix`."""

from peakmix.cli import main

if __name__ == "__main__":
    main()
