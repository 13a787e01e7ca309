import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from isogloss import IsoglossError, associations, from_transformer
from isogloss.errors import FileError

transformers = pytest.importorskip("transformers")

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog", "horse", "##s"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(PIECES), **sizes)).eval()
    model.save_pretrained(folder)
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder, model


@pytest.mark.parametrize("layers", [(0, 1, 2), [-1], [0]])
def test_a_vector_is_the_mean_over_a_words_pieces_and_the_layers(bert, layers):
    folder, model = bert
    vectors = from_transformer(folder, ["cats", "dog", "cats", "猫", ""], layers=layers)
    assert vectors.index_to_key == ["cats", "dog"]
    for word, pieces in {"cats": [2, 5, 8, 3], "dog": [2, 6, 3]}.items():
        states = model(torch.tensor([pieces]), output_hidden_states=True).hidden_states
        wanted = np.mean([states[layer][0, 1:-1].detach().numpy() for layer in layers], axis=(0, 1))
        assert_allclose(vectors[word], wanted, atol=1e-5)


def test_the_vectors_work_wherever_vectors_do(bert):
    assert len(associations("Cats and dogs with horses", from_transformer(bert[0], ["cats", "dogs", "horses"]))) == 2


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        ("cat", {}, "must be a list"),
        ([], {}, "one or more"),
        (["猫"], {}, "cannot spell"),
        (["cat"], {"layers": [5]}, "0 to 4"),
    ],
)
def test_bad_input_is_named(bert, words, options, message):
    with pytest.raises(IsoglossError, match=message):
        from_transformer(bert[0], words, **options)


def test_pickled_weights_are_not_opened(bert, tmp_path):
    bert[1].config.save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES))
    torch.save(bert[1].state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(FileError, match="safetensors"):
        from_transformer(tmp_path, ["cat"])


def test_a_published_model_knows_which_words_belong_together():
    try:
        vectors = from_transformer(
            "sentence-transformers/all-MiniLM-L6-v2", ["cat", "kitten", "therapy", "psychoanalysis"]
        )
    except FileError as error:
        pytest.skip(f"needs to download a model: {error}")
    assert [found[0][0] for found in vectors.nearest(["cat", "psychoanalysis"], topn=1)] == ["kitten", "therapy"]
