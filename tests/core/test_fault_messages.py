import os
import shutil
import subprocess

import pytest

from kebivo.core.llm.embeddings import NoModel, load_model
from tests.support.site import KEBIVO, Site

# Root may write anywhere, unless it gives that up.
AS_ANYONE = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []


@pytest.mark.skipif(bool(AS_ANYONE) and not shutil.which("setpriv"), reason="As root, it needs setpriv.")
def test_a_read_only_data_folder_is_named(tmp_path):
    with Site(tmp_path, on_postgres=False) as site:
        site.write("data/secret_key", "key")
        site.data.chmod(0o500)

        command = [*AS_ANYONE, KEBIVO, "export_reports", "support"]
        done = subprocess.run(command, env=site.env, capture_output=True, text=True, timeout=120)

        site.data.chmod(0o700)
    assert done.returncode == 1
    assert f"may not write in {site.data}. Run as its owner" in done.stderr


def test_a_damaged_model_in_the_cache_names_the_folder_to_delete(tmp_path, settings):
    cached = tmp_path / ("long" * 50) / "models--maker--model"
    (folder := cached / "snapshots" / "1").mkdir(parents=True)
    (folder / "tokenizer.json").write_text('{"cut off')
    settings.EMBEDDING_MODEL = str(folder)

    with pytest.raises(NoModel) as raised:
        load_model()

    assert str(raised.value).endswith(f"Delete the folder {cached}, and it will be fetched again.")
