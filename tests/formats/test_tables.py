import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isogloss.errors import FormatError
from isogloss.formats import tables

PAIRS = [("null", "NA"), ("007", "true"), ("summer", "été"), ("=1+1", "<script>"), ("nan", "cœur")]


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "table").write_bytes(text.encode(encoding))
        return path

    return write


@pytest.mark.parametrize("delimiter", ["\t", " ", ",", ";", ", ", "   "])
@pytest.mark.parametrize("top", ["", "English|French\n", "My own word list\n\n", "Glossary\nsource|target\n"])
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\n\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_a_dictionary_is_the_same_however_it_was_saved(file, delimiter, top, encoding, end):
    text = (top + "".join(f"{a}|{b}\n" for a, b in PAIRS)).replace("|", delimiter).replace("\n", end)
    assert tables.read_dictionary(file(text, encoding)) == PAIRS


def test_dictionary_entries_of_several_words_are_kept_for_counting(file):
    assert tables.read_dictionary(file("a b\nice cream glace\nc d\ne\nf g\n"))[1:4] == [
        ("ice", "cream glace"),
        ("c", "d"),
        ("e", ""),
    ]


@pytest.mark.parametrize(
    "text", [",source,target\n0,a,b\n1,c,d\n2,e,f\n", "a b 0.5\nc d 0.4\ne f 1\n", "a\tb\nc d\ne\tf"]
)
def test_row_numbers_scores_and_mixed_delimiters_in_a_dictionary(file, text):
    assert tables.read_dictionary(file(text)) == [("a", "b"), ("c", "d"), ("e", "f")]


def test_compressed(tmp_path):
    (path := tmp_path / "pairs.gz").write_bytes(gzip.compress(b"cat chat\n"))
    assert tables.read_dictionary(path) == [("cat", "chat")]


@pytest.mark.parametrize(
    "text",
    [
        "# comment\ncat\tdog\t7.5\nnull\t007\t-2\n",
        "Word 1;Word 2;Human (mean)\ncat;dog;7,5\nnull;007;−2\n",
        'cat,dog,"7,5"\nnull,007,-2\n',
        "cat dog 7,5\nnull 007 -2,0\n",
        "word1\tword2\tPOS\tscore\tsd\ncat\tdog\tN\t7.5\t1\nnull\t007\tN\t-2\t1\n",
    ],
)
def test_scored_pairs(file, text):
    assert tables.read_scored_pairs(file(text)) == [("cat", "dog", 7.5), ("null", "007", -2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\t1\n\nc\td\thigh\ne\tf\t2\n", "line 3, column 3: found 'high'"),
        ("a\tb\t1\nc\td\tnan\ne\tf\t2\n", "line 2, column 3: found 'nan'"),
        ("a\tb\tn/a\nc\td\t1\ne\tf\t2\n", "line 1, column 3: found 'n/a'"),
        ("a\tb\t1\nTotal\t\t1\n", "line 2: expected two words"),
        ("a;b;1,234\n", "decimals or thousands"),
        ("a,b,1\nc,d,2\ne,f,7,5\n", "line 3: expected 3 columns"),
        ("a b\nc d\n", "expected 3 or more columns"),
        ("\n\n", "is empty"),
    ],
)
def test_bad_scored_pairs_name_the_place(file, text, message):
    with pytest.raises(FormatError, match=message):
        tables.read_scored_pairs(file(text))


def test_quotation_marks_in_a_corpus_are_text_and_in_a_spreadsheet_are_not(file):
    corpus = [('"Hi', "Salut"), ("Yes, I do.", "Oui."), ('Bye"', "Adieu")]
    assert tables.read_parallel(file("".join(f"{a}\t{b}\n" for a, b in corpus))) == corpus
    assert tables.read_parallel(file('"Say ""hi"""\tSalut\nYes\tOui\n')) == [('Say "hi"', "Salut"), ("Yes", "Oui")]


def test_a_table_is_found_by_its_header(file):
    table = tables.read_table(file('Survey, 2020\n\nID;Label;Text\n1;NA;"a, b\nc"\n;;\n2;007\n'), "text", "label")
    assert (table.column("text"), table.column("label")) == (["a, b\nc", ""], ["NA", "007"])
    assert [row.line for row in table.rows] == [4, 7]
    assert tables.read_table(file('text\nyes, please\n"no, thanks"\n'), "text").column("text") == [
        "yes, please",
        "no, thanks",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("review,stars\nfine,3\n", "'text' and 'label', but starts with 'review', 'stars'"),
        ("text,label\nfine,a\nyes, please,b\n", "line 3: expected 2 columns"),
        ('text,label\n"open,a\nfine,b\n', "line 2: a quotation mark"),
    ],
)
def test_bad_tables(file, text, message):
    with pytest.raises(FormatError, match=message):
        tables.read_table(file(text), "text", "label")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("station,year,d1,d2,d3\nA,2010,1.5,2,4\nB,2011,4,5,9\n", ["A 2010", "B 2011"]),
        ("Rainfall\ncity;jan;feb;mar\nA;1,5;2;4\nB;4;5;9\n", ["A", "B"]),
        ("country,1990,1991,1992\nA,1.5,2,4\nB,4,5,9\n", ["A", "B"]),
        (",0,1,2\n0,1.5,2,4\n1,4,5,9\n", ["0", "1"]),
        ("1.5 2 4\n4 5 9\n", ["1", "2"]),
    ],
)
def test_series(file, text, names):
    series = tables.read_series(file(text))
    assert series.names == names
    np.testing.assert_array_equal(series.values, [[1.5, 2, 4], [4, 5, 9]])


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), ("\t", "."), (" ", "."), (";", ",")])
def test_a_long_table_of_series_reads_like_a_short_one(file, rng, delimiter, mark):
    values = rng.standard_normal((600, 3)).round(2)
    lines = ["city|year|d1|d2|d3", *(f"c{at}|1990|{a}|{b}|{c}" for at, (a, b, c) in enumerate(values))]
    text = "Rainfall\r\n" + "\r\n".join(lines).replace("|", delimiter).replace(".", mark) + "\r\n\r\n"
    series = tables.read_series(file(text))
    assert series.names == [f"c{at} 1990" for at in range(600)]
    np.testing.assert_array_equal(series.values, values.astype(np.float32))
    for last, message in ("x|1|2|nan|4", "line 604, column 4: found 'nan'"), ("x|1|2|3|4|5", "expected 5 columns"):
        with pytest.raises(FormatError, match=message):
            tables.read_series(file(text + last.replace("|", delimiter)))


def test_thousands_may_be_set_apart(file):
    series = tables.read_series(file("A;1\xa0200,5;2 000\nB;1\u202f000\u202f000;1'500\n"))
    assert series.values.tolist() == [[1200.5, 2000], [1e6, 1500]]


def test_a_gap_in_a_series_is_an_error(file):
    with pytest.raises(FormatError, match="line 2, column 3: found nothing"):
        tables.read_series(file("A,1,5,3\nB,4,,6\nC,1,1,1\n"))


def test_formulas_are_written_as_text(tmp_path):
    tables.write_csv(path := tmp_path / "out.csv", ["word", "score"], [("=1+1", -0.5), ("@x", "-1"), ("+a", None)])
    assert path.read_text("utf-8-sig").split() == ["word,score", "'=1+1,-0.5", "'@x,-1", "'+a,"]


@given(st.lists(st.text("aé'\"=-,;\n\t 1", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5))
def test_what_is_written_is_read_back(tmp_path_factory, texts):
    for name in ("out.csv", "out.csv.gz"):
        tables.write_csv(path := tmp_path_factory.mktemp("t") / name, ["text", "n"], [(text, 1) for text in texts])
        assert tables.read_table(path, "text").column("text") == texts


def test_real_tables(shared):
    assert len(tables.read_dictionary(shared / "dictionaries/en-de.train.txt")) == 13_632
    assert len(tables.read_scored_pairs(shared / "evaluation/wordsim353.tsv")) == 353
    assert len(tables.read_parallel(shared / "parallel/europarl.en-de.tsv.gz")) == 32_844
    assert len(tables.read_table(shared / "classification/sib200.de.train.csv.gz", "text", "label").rows) == 701
    assert tables.read_series(shared / "series/daily-temperatures.csv.gz").values.shape == (3057, 365)


@pytest.mark.parametrize(
    ("start", "kind"),
    [("{\\rtf1\\ansi", "RTF"), ("%PDF-1.4", "PDF"), ("PK\x03\x04", "Excel"), ("\xd0\xcf\x11\xe0", "Word")],
)
def test_office_files_are_named_and_not_read_as_text(file, start, kind):
    with pytest.raises(FormatError, match=f"{kind}.*save it as plain text"):
        tables.read_dictionary(file(f"{start} x\ncat chat\ndog chien\n", "latin-1"))


@pytest.mark.parametrize("top", ["", "English,French,note,by\n"])
def test_pairs_without_the_optional_notes_are_not_taken_for_titles(file, top):
    text = top + "a,b,,\nc,d,,\ne,f,old,\ng,h,new,\ni,j,old,\nk,l,old,me\nm,n,old,you\n"
    assert [first for first, _ in tables.read_dictionary(file(text))] == list("acegikm")


def test_a_column_of_ids_is_not_a_language(file):
    text = "ID;English;French;Note\nA7;Go!;Va !;\nB2;Yes.;Oui.;formal\nB3;No.;Non.;\n"
    for read in tables.read_dictionary, tables.read_parallel:
        assert read(file(text)) == [("Go!", "Va !"), ("Yes.", "Oui."), ("No.", "Non.")]


def test_notes_under_no_heading_are_kept(file):
    table = tables.read_table(file("text,cate\u0301gorie,,\nfine,a,,\nodd,b,check this,\n"), "text", "Catégorie")
    assert [row.cells for row in table.rows] == [["fine", "a", ""], ["odd", "b", "check this"]]


@pytest.mark.filterwarnings("ignore:.*read as a heading")
@pytest.mark.parametrize(
    "text",
    [
        "null\r\nice cream\r\n\r\nEnglish\r\n",
        'Term\nnull\n"ice cream"\nEnglish\n',
        "null;;\nice cream;;\n;;\nEnglish;;\n",
        "null, ice cream, English",
        "null\t12\nice cream\t7\nEnglish\t1\n",
        'My glossary,,\nNo.,Term,Definition\n1,null,"none, nothing"\n2,ice cream,\n3,,to do\n4,English,a language\n',
        "English;French\nnull;\nice cream;glace\nEnglish;anglais\n",
        "English,French\nnull,\nice cream,\nEnglish,\n",
    ],
)
def test_a_word_list_is_the_same_however_it_was_laid_out(file, text):
    assert tables.read_words(file(text)) == ["null", "ice cream", "English"]


def test_a_word_list_that_could_be_a_table_is_not_guessed_at(file):
    with pytest.raises(FormatError, match=r"line 1 has several columns.*heading 'word'"):
        tables.read_words(file("cat,dog\nred,blue\n"))
    assert tables.read_words(file('# marks\n,\n"\nx\n'), comment="#") == [",", '"', "x"]


@pytest.mark.filterwarnings("error")
def test_a_first_word_is_never_dropped_without_a_sign(file, tmp_path):
    assert tables.read_words(file("term\nword\n")) == ["term", "word"]
    assert tables.read_words(file("Words\n")) == ["Words"]
    assert tables.read_words(file("de\t912\nla\t640\n")) == ["de", "la"]
    (tmp_path / "list.csv").write_text("word\ncat\n")
    with pytest.warns(UserWarning, match="'word' is read as a heading"):
        assert tables.read_words(tmp_path / "list.csv") == ["cat"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [3, 500])
def test_a_closing_total_is_no_series(file, rng, count):
    values = rng.random((count, 4))
    text = "".join(f"c{at},{','.join(map(str, row.round(2)))}\n" for at, row in enumerate(values))
    with pytest.warns(UserWarning, match="left out the last row, 'Total'"):
        series = tables.read_series(file(f"{text}Total,{','.join(map(str, values.sum(0).round(2)))}\n"))
    assert len(series.names) == len(series.values) == count
    assert tables.read_series(file(f"{text}Total,0.1,0.5,0.2,0.3\n")).names[-1] == "Total"
