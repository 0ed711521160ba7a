import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kebivo.core.agents.endpoints.base import NoAnswer, Question, is_web_page
from kebivo.core.models import Agent

NEEDS: tuple[str, ...] = ("command",)
MAX_BYTES = 4 * 1024 * 1024
OWN_SECRETS = (
    "KEBIVO_SECRET_KEY",
    "KEBIVO_LLM_API_KEY",
    "KEBIVO_OIDC_CLIENT_SECRET",
    "KEBIVO_METRICS_TOKEN",
    "DATABASE_URL",
    "EMAIL_URL",
    "DJANGO_SETTINGS_MODULE",
)


def ask(agent: Agent, question: Question) -> str:
    """The question goes to its standard input, never through a shell."""
    environment = {name: value for name, value in os.environ.items() if name not in OWN_SECRETS}
    with tempfile.TemporaryFile() as stdin:
        stdin.write(question.text.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                agent.command,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=agent.command_folder or None,
                env={**environment, "KEBIVO_CONVERSATION_ID": question.conversation_id},
                start_new_session=True,
            )
        except OSError as error:
            raise NoAnswer(f"The command could not be started: {error.strerror}.") from error
    with process:
        try:
            with _ended_if_we_die(process.pid):
                text = _output(process, question.timeout).decode(errors="replace")
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if is_web_page(text):
        raise NoAnswer("The command printed a web page, not a reply.")
    return text


@contextmanager
def _ended_if_we_die(group: int) -> Iterator[None]:
    """A killed process cleans nothing up. This shell's input closes when we die, and it then ends the group."""
    script = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def _output(process: "subprocess.Popen[bytes]", timeout: float) -> bytes:
    """Reads until the command ends, which may be before a child that it left behind closes the pipe."""
    assert process.stdout is not None
    output, deadline = bytearray(), time.monotonic() + timeout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline and len(output) <= MAX_BYTES:
            has_ended = process.poll() is not None
            if selector.select(0 if has_ended else 0.05) and (chunk := os.read(process.stdout.fileno(), 65_536)):
                output += chunk
            elif not has_ended:
                time.sleep(0.005)
            elif process.returncode:
                raise NoAnswer(f"The command exited with status {process.returncode}.")
            else:
                return bytes(output)
    if len(output) > MAX_BYTES:
        raise NoAnswer(f"The reply is over {MAX_BYTES:,} bytes.")
    raise NoAnswer(f"No full reply came within {timeout:g} seconds.")
