import numpy as np


def test_a_vector_does_not_depend_on_the_batch_that_its_text_falls_in(model):
    texts = ["Leave " * 400, "", *(f"You get {n} days. " * (n % 9) for n in range(40)), "Leave " * 300]

    together, alone = model.embed(texts), np.concatenate([model.embed([text]) for text in texts])

    assert np.allclose(together, alone, atol=1e-4)
