"""The Jupyter kernel that runs a notebook for `repro reproduce`."""

import sys
from contextlib import suppress
from queue import Empty
from typing import Any

from jupyter_client import AsyncKernelClient, AsyncKernelManager
from jupyter_client.channels import AsyncZMQSocketChannel
from jupyter_client.kernelspec import KernelSpec


class WakefulChannel(AsyncZMQSocketChannel):
    """Looks for a reply again every 0.2 s.

    An output widget makes the client send while it waits. ZeroMQ signals a reply only once, and such a send
    can swallow that signal, after which a plain wait never ends.
    """

    async def get_msg(self, timeout: float | None = None) -> dict[str, Any]:  # type: ignore[override]
        while timeout is None:
            with suppress(Empty):
                return await super().get_msg(0.2)
        return await super().get_msg(timeout)


def kernel_with(variables: dict[str, str]) -> type[AsyncKernelManager]:
    """A manager of this very Python, whichever kernels the user has registered, with further variables."""
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
    # A kernel ends before joblib's idle workers. Their tracker then tidies up, and would announce it.
    env = {"PYTHONWARNINGS": "ignore:resource_tracker"} | variables

    class OwnKernel(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=argv, env=env, language="python", display_name="Python 3")

        def client(self, **options: Any) -> AsyncKernelClient:  # type: ignore[override]
            return super().client(shell_channel_class=WakefulChannel, **options)

    return OwnKernel
