"""Stop words of the common languages, and telling a text's language by them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import stop_words as package

from isogloss.errors import SettingError
from isogloss.formats.streams import PathLike, read_text
from isogloss.text.tokenizer import tokenize

# The package's English list has 1,300 entries and takes "man", "home", "free", "world" and "thought" with it.
# This one keeps to the closed word classes, and to adverbs and light verbs that say nothing of a subject.
_ENGLISH = """
a an the this that these those some any no every each either neither both all another other others such same own
much many more most few fewer less least little several enough various certain
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves one ones oneself thou thee thy who whom whose which what whoever
whatever whichever someone somebody something anyone anybody anything everyone everybody everything nobody nothing none
be am is are was were been being have has had having do does did done doing can cannot could may might must shall should
will would ought get gets got gotten getting let lets say says said saying called seem seems seemed become becomes
became include includes included use uses used using make makes made
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'll
they're they've they'd they'll that's there's here's what's who's let's isn't aren't wasn't weren't hasn't haven't
hadn't don't doesn't didn't can't couldn't won't wouldn't shan't shouldn't mustn't needn't ain't could've would've
should've gonna wanna
about above according across after against along alongside amid among amongst around as at before behind below beneath
beside besides between beyond by concerning despite down due during except for from in including inside into like near
of off on onto out outside over per regarding since through throughout till to toward towards under unlike until unto up
upon versus via with within without
and or nor but yet so if unless because although though while whilst whereas whether than when whenever where wherever
whereby wherein why how however therefore thus hence moreover furthermore nevertheless nonetheless otherwise instead
meanwhile thereby thereafter
not yes also too very quite rather just only even still already almost nearly really actually perhaps maybe indeed
anyway else again ago always never ever often sometimes usually once twice now then soon later here there everywhere
somewhere anywhere nowhere elsewhere away far further well somewhat somehow especially particularly mostly mainly
two three four five six seven eight nine ten first second third next last former latter
mr mrs ms dr etc non oh ah um uh er hmm mhm yeah okay ok
"""
# Corrections to the package's other lists, for the languages whose lists were read through.
_LACKING = {
    "de": """wurde wurden worden sei seien wäre wären hätte hätten hast konnte konnten könnten sollten mussten darf
    dürfen gibt gab beim ans aufs seit per pro laut trotz wegen außer neben innerhalb außerhalb gegenüber obwohl bevor
    sobald jedoch allerdings trotzdem außerdem zudem ebenfalls dabei dafür davon daran darauf darin darüber danach
    dagegen deren denen bzw beziehungsweise sowohl weder entweder schon bereits immer nie oft manchmal meist mehr viele
    vielen vieler wenig wenige beide beiden meisten mehrere jemand niemand etwa fast ganz eher sogar vielleicht erst mal
    eben halt zwei drei vier fünf erste ersten zweite zweiten
    möchte möchten möchtest wollten wollen müssten müßte müßten muß mußte mußten läßt lässt lassen dürfte durfte sagen
    sagt sagte gesagt gemacht geben gegeben wirklich eigentlich nämlich natürlich tatsächlich überhaupt dennoch somit
    deshalb deswegen daher dadurch hierbei hierzu insbesondere besonders jedenfalls schließlich lediglich bloß zunächst
    niemals nochmals ebenso genauso wieso weshalb warum wobei wodurch sodass falls nein herr herrn""",
    "es": "cuyo cuya cuyos cuyas suele suelen alguien obstante dicha cuál cuándo dónde quizá quizás",
    "fr": """qu jusqu lorsqu puisqu quoiqu lorsque puisque lequel laquelle lesquels lesquelles celui celle celles aucune
    quelque quelques certains certaines chacun chacune toute tel telle telles mêmes peux pouvez pouvons peuvent pouvait
    pourrait doivent devez devait vais également souvent toujours jamais parfois déjà ainsi afin cependant toutefois
    beaucoup assez autant tant près rien quoi trois quatre cinq
    veux veut voulons voulez veulent voulait voudrais voudrait voudrions voulu vouloir faut faudra faudrait fallait puis
    puisse puissent pourra pourront pourrais pourraient pouvaient dois devons devra devrait devraient devrions dire dis
    dit dirais faire faisons faisait fera oui non enfin ensuite notamment plutôt surtout vraiment seulement néanmoins
    pourtant davantage presque environ voici voilà ailleurs lors dès selon parmi envers malgré monsieur madame""",
    "it": "quest",
    "nl": "werden zou zouden zullen welke zoals tussen tijdens",
}
_CONTENT_WORDS = {
    "es": "fuerza valor verdad tiempo trabajo trabajar trabaja empleo lugar poder sentido sentidos sentir pasado",
    "fr": "début devoir droite essai état force mine parole passé personnes pièce sujet valeur voie",
    "it": "gente lavoro nome persone rispetto comprare",
    "pt": "caminho cara corrente direita estado horas maioria nome povo tempo trabalho trabalhar valor verdade",
    "ru": "время времени год года году день жизнь имя люди мира человек",
}
_COMMENT = re.compile(r"(?:^|\s)[#|].*")  # the Snowball lists use the bar
# A space after a comma shows a typed list, which may well hold "word".
_TABLE_HEADER = re.compile(r'(?i)(?!.*[,;] )(?:.*[,;\t])?[ "]*word[ "]*(?:[,;\t].*)?')


def languages() -> list[str]:
    """The ISO 639-1 codes of the languages that have a list."""
    return sorted(package.LANGUAGE_MAPPING)


def language_code(language: str) -> str:
    """The code of a language given by its code or its English name."""
    codes = {name: code for code, name in package.LANGUAGE_MAPPING.items()} | {"no": "nb", "malay": "ms"}
    code = codes.get(str(language).lower(), str(language).lower())
    if code not in package.LANGUAGE_MAPPING:
        raise SettingError(
            f"there are no stop words for the language {language!r}: give your own list, "
            f"or one of {', '.join(languages())}"
        )
    return code


def language_name(language: str) -> str:
    return package.LANGUAGE_MAPPING[language_code(language)].title()


@cache
def stop_words(language: str) -> frozenset[str]:
    """A language's stop words, spelled as the tokeniser spells them."""
    code = language_code(language)
    entries = _ENGLISH.split() if code == "en" else package.get_stop_words(code)
    # An entry of several words, such as "por qué", does not make a stop word of each.
    listed = {words[0] for entry in entries if len(words := tokenize(entry)) == 1}
    return frozenset(listed.union(_LACKING.get(code, "").split()).difference(_CONTENT_WORDS.get(code, "").split()))


def read_list(path: PathLike) -> list[str]:
    """The lines of a file of stop words, each with any number of words; or a table's column headed `word`."""
    from isogloss.formats.tables import is_table_name, read_words

    lines = [bare for line in read_text(path).splitlines() if (bare := _COMMENT.sub("", line).strip())]
    if len(lines) < 2 or not _TABLE_HEADER.fullmatch(lines[0]) or (lines[0] == "word" and not is_table_name(path)):
        return lines
    return read_words(path, comment="#")


def guess_language(counts: Mapping[str, float], *, likely: str | None = None) -> str | None:
    """The language whose stop words make up most of these words, or `likely` unless another is clearly ahead.

    It takes three different stop words and a tenth of all words to decide, so a few words give `likely`.
    """
    shares = {}
    total, words = sum(counts.values()), set(counts)
    for code in languages():
        found = [counts[word] for word in stop_words(code) & words]
        if code == likely or (len(found) >= 3 and sum(found) >= total / 10):
            shares[code] = sum(found) * (1.5 if code == likely else 1)
    return max(shares, key=shares.__getitem__, default=None)


def language_of_keys(keys: Sequence[object]) -> str | None:
    """Vector files put their most frequent words first, and those are stop words."""
    return guess_language({str(key).lower(): 1 for key in keys[:200]})
