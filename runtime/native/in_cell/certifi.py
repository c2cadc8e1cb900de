"""In a cell, every server's certificate comes from the one authority of its proxy."""

__version__ = "9999.1.1"


def where() -> str:
    return "/etc/ssl/certs/ca-certificates.crt"


def contents() -> str:
    with open(where()) as file:
        return file.read()
