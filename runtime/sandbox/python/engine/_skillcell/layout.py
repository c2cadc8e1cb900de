"""Where things are, as a cell sees them."""

SKILL = "/skill"
SCRATCH = "/scratch"
LIB = "/python/lib"
SITE = "/python/site"
PACKAGES = f"{LIB}/site-packages"
ZONES = f"{PACKAGES}/tzdata/zoneinfo"
ENGINE = f"{LIB}/_skillcell/"

_PLUMBING = (ENGINE, "/world/", "<frozen importlib._bootstrap")


def is_plumbing(filename: str) -> bool:
    """Whether code from this file has no counterpart in a native traceback."""
    return filename.startswith(_PLUMBING)


def is_shipped(filename: str) -> bool:
    """Whether this file comes with the engine, rather than with the skill."""
    return filename.startswith((f"{LIB}/", "/world/", "<frozen "))
