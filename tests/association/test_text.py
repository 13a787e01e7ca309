import pytest
from hypothesis import given
from hypothesis import strategies as st

from isogloss import IsoglossError, tokenize
from isogloss.association.document import read_document
from isogloss.text.sentences import split_sentences
from isogloss.text.stopwords import guess_language, languages, stop_words

texts = st.text("abAB é.,!'\"-\n\r\t1。", max_size=80)


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Did it?", "Yes!"],
        ["Dr. Breuer met C. G. Jung in the U.S. Senate.", "It cost 3.50 francs, i.e. little."],
        ['She said "Stop."', '"Why?" he asked.'],
        ["Il est parti.", "« Déjà ? » dit-elle."],
        ["I didn't.", "Then I did."],
        ["今日は晴れ。", "明日は雨。"],
        ["यह घर है।", "वह बड़ा है।"],
    ],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_wrapped_lines_are_joined_but_headings_and_items_are_not(newline):
    lines = ["Early years", "This line was wrapped by an editor just before the name", "Freud, and", "went on", ""]
    assert split_sentences(newline.join([*lines, "- one", "- two"])) == [
        lines[0],
        " ".join(lines[1:4]),
        "- one",
        "- two",
    ]


@given(texts)
def test_sentences_lose_nothing_but_white_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@given(texts)
def test_a_document_has_the_tokenisers_words_at_their_places(text):
    document = read_document(text)
    words = [document.words[word] for word in document.ids]
    assert words == tokenize(text)
    for word, sentence, offset in zip(words, document.sentence_ids, document.offsets, strict=True):
        assert document.sentences[sentence][offset:].lower().startswith(word)


def test_english_stop_words_spare_content_words():
    assert {"the", "don't", "however"} <= stop_words("English")
    assert not {"man", "home", "free", "world", "thought", "self", "fire", "work"} & stop_words("en")


def test_every_list_loads_and_an_unknown_language_is_named():
    assert all(len(stop_words(language)) > 20 for language in languages())
    with pytest.raises(IsoglossError, match="'klingon'"):
        stop_words("klingon")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The cat sat on the mat with a friend of mine", "en"),
        ("Le chat dort sur la chaise et les enfants jouent dans le jardin", "fr"),
        ("Die Katze schläft auf dem Stuhl und der Hund ist nicht da", "de"),
        ("El gato duerme en la silla y los niños juegan con el perro", "es"),
        ("Она была в городе, и он не знал об этом", "ru"),
        ("cats chase mice", None),
    ],
)
def test_the_language_is_told_by_its_stop_words(text, language):
    assert guess_language(dict.fromkeys(tokenize(text), 1)) == language
