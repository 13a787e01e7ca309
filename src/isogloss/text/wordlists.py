"""Lists of words, as people type them, spreadsheets save them and other tools publish them."""


from isogloss.formats.streams import PathLike, read_text


def read_words(path: PathLike) -> list[str]:
    lines = (line.strip() for line in read_text(path).splitlines())
    return [line.rstrip(",; \t") or line for line in lines if len(line) == 1 or line.strip(",; \t")]


def read_entries(path: PathLike) -> list[str]:
    return [line for line in read_text(path).splitlines() if not line.startswith("#")]
