from unicodedata import normalize

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from isogloss import IsoglossError, Word2Vec, tokenize
from isogloss.text.tokenizer import fold, split_words

READINGS = {
    "Don’t, don't, donʼt, don`t, don´t": "don't don't don't don't don't",
    "‘Quoted’ dogs’ bones, dogsʼ bones": "quoted dogs bones dogs bones",
    "L’homme qu'elle n'aime jusqu'à aujourd'hui": "l homme qu elle n aime jusqu à aujourd'hui",
    "l'Œuvre d'Álvaro, l'Ägypte, dell'anno": "l œuvre d álvaro l ägypte dell anno",
    "o'clock, I'll, y'all, presqu'île": "o'clock i'll y'all presqu'île",
    "Déjà vu, Tiếng Việt, 한국어": "déjà vu tiếng việt 한국어",
    "हिन्दी भाषा। क्षत्रिय": "हिन्दी भाषा क्षत्रिय",
    "اَلْعَرَبِيَّةُ، كتـــاب": "اَلْعَرَبِيَّةُ كتاب",
    "می\u200cخواهم צה״ל col·legi": "می\u200cخواهم צה״ל col·legi",
    "İSTANBUL İzmir IŞIK DİYARBAKIR Iğdır": "istanbul izmir ışık diyarbakır ığdır",
    "Iaşi INDIA ΟΔΟΣ Straße": "iaşi india οδος straße",
    "ﬁne Ｗｉｄｅ hy\u00adphen no\u00a0break \ufeffmark": "fine wide hyphen no break mark",
    "well-known SKU_12 _under_ 1,250.50 3. 😀": "well known sku_12 under 1,250.50 3",
    "null NA nan true 007": "null na nan true 007",
    " ... \n": "",
}
# Random characters would seldom meet the rules, so texts are made of the pieces that the rules speak of.
PIECES = [
    *"lLdqaeIiİışŞğçéÉäÁōÿœΣ19_-.,'’ʼ`´·״ \n\u00a0\u2028\x1c\u00ad\u200c\u0301\u0307\u0327\u0640\ufe0f\ufe70ﻻﬁＡｶﾞ한क़ि",
    *("qu'", "l'", "L’", "dell'", "jusqu’"),
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
many = settings(max_examples=400)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("text", READINGS)
def test_the_words_are_those_of_a_reader(text, form):
    assert tokenize(normalize(form, text)) == normalize("NFC", READINGS[text]).split()


@many
@given(texts)
def test_a_text_has_the_words_of_its_chunks(text):
    assert tokenize(text) == [word for chunk in text.split() for word in tokenize(chunk)]


@many
@given(texts)
@example("ﻻ\ufe70ﻻ")
def test_a_word_is_composed_and_holds_no_space(text):
    for word in tokenize(text):
        assert word.split() == [word] == [normalize("NFC", word)]


@many
@given(texts)
@example("l'Ägypte d'ōsaka")
@example("Iş İI aI\u0301ş")
def test_composed_and_decomposed_spellings_agree(text):
    assert tokenize(normalize("NFD", text)) == tokenize(normalize("NFC", text))


@many
@given(st.text("lLdquQaeEsT19_-.,'` \t", max_size=12) | st.text(st.characters(codec="ascii")))
def test_the_short_cut_for_ascii_changes_nothing(text):
    assert [*tokenize(text), "é"] == tokenize(f"{text} é")


@many
@given(texts)
@example("J\u030c ΟΔΟΣ.Α (1,5). _a_ L’ÉTÉ qu'est-ce l'b")
def test_found_words_fold_into_the_tokens(text):
    assert [word for written in split_words(text)[1::2] if (word := fold(written))] == tokenize(text)


@pytest.mark.parametrize("missing", [None, float("nan"), b"bytes", ["a", "list"]])
def test_what_is_not_text_is_named(missing):
    with pytest.raises(IsoglossError, match="string"):
        tokenize(missing)


@pytest.mark.parametrize(
    "line", ["我们今天去公园散步然后回家吃饭", "わたしはきのうこうえんへいきました", "วันนี้อากาศดีมากเราจึงไปเดินเล่นที่สวน"]
)
def test_text_without_spaces_needs_a_segmenter(tmp_path, line):
    (corpus := tmp_path / "corpus.txt").write_text(f"{line}\n" * 20, "utf-8")
    with pytest.raises(IsoglossError, match="segment it first"):
        Word2Vec(tokenizer=tokenize).build_vocab(corpus_file=corpus)
    model = Word2Vec(tokenizer=lambda text: list(text.strip()))
    model.build_vocab(corpus_file=corpus)
    assert set(model.wv.index_to_key) == set(line)
