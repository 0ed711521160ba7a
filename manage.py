#!/usr/bin/env python3
from kebivo.cli import main

if __name__ == "__main__":
    main()
