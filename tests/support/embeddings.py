import pytest

from feedback.gaps.grouping.matching import stored_vectors
from kebivo.core.llm.embeddings import NoModel, load_model, load_ranker, own_question_model
from knowledge.search.retrieval import passage_vectors

MODEL = "Xenova/all-MiniLM-L6-v2"
QUESTION_MODEL = "sentence-transformers/all-mpnet-base-v2"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def model(settings):
    """Turns the real sentence model on in this process. A site gets it with KEBIVO_EMBEDDING_MODEL=model.name."""
    settings.EMBEDDING_MODEL = MODEL
    stored_vectors.cache_clear()
    passage_vectors.cache_clear()
    try:
        return load_model()
    except NoModel as error:
        pytest.skip(str(error))


@pytest.fixture
def mpnet(model, settings, db):
    """The real question model too. It is large, so other tests let the sentence model stand in."""
    settings.QUESTION_MODEL = QUESTION_MODEL
    return own_question_model(patience=600) or pytest.skip(f"{QUESTION_MODEL} could not be loaded.")


@pytest.fixture
def ranker(model, settings):
    """The real reranker, and the sentence model with it."""
    settings.RERANK_MODEL = RANKER
    try:
        return load_ranker()
    except NoModel as error:
        pytest.skip(str(error))
