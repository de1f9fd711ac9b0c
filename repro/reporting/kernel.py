"""The Jupyter kernel that runs notebooks for `repro reproduce`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty
from typing import Any

from jupyter_client import AsyncKernelClient, AsyncKernelManager
from jupyter_client.channels import AsyncZMQSocketChannel
from jupyter_client.kernelspec import KernelSpec
from jupyter_core.utils import run_sync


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


class OwnKernel(AsyncKernelManager):
    """This very Python, whichever kernels the user has registered."""

    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"],
        # A kernel ends before joblib's idle workers. Their tracker then tidies up, and would announce it.
        env={"PYTHONWARNINGS": "ignore:resource_tracker"},
        language="python",
        display_name="Python 3",
    )
    _client: AsyncKernelClient | None = None

    def client(self, **options: Any) -> AsyncKernelClient:  # type: ignore[override]
        """One at a time: a new one ends the last."""
        self.end_client()
        self._client = super().client(shell_channel_class=WakefulChannel, **options)
        return self._client

    def end_client(self) -> None:
        if self._client:
            self._client.stop_channels()

    def begin(self, variables: dict[str, str]) -> None:
        """Make it ready for a notebook, with no names defined, and with these environment variables."""

        async def prepare() -> None:
            if not self.has_kernel:
                await self.start_kernel(extra_arguments=["--HistoryManager.hist_file=:memory:"])
            (client := self.client()).start_channels()
            await client.wait_for_ready(timeout=60)
            code = f"import os; os.environ.update({variables!r}); get_ipython().reset()"
            await client.execute(code, silent=True, reply=True)

        run_sync(prepare)()


@contextmanager
def own_kernel() -> Iterator[OwnKernel]:
    """A kernel that starts when it is first needed, and ends with the block."""
    kernel = OwnKernel()
    try:
        yield kernel
    finally:
        if kernel.has_kernel:
            run_sync(kernel.shutdown_kernel)()
        kernel.end_client()
