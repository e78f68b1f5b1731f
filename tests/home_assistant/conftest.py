import os
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest

from home_assistant.fake import FakeHub
from home_assistant.real import RealHub

INSTALLED = os.environ.get("EESIM_HOME_ASSISTANT")
FOLDER = Path(INSTALLED).resolve() if INSTALLED else None  # before a test changes folder


@pytest.fixture(scope="session")
def real_hub(tmp_path_factory):
    """Gives the session's one real Home Assistant for a unit of temperature."""
    with ExitStack() as stack:

        @cache
        def real_hub(fahrenheit):
            hub = RealHub(FOLDER, tmp_path_factory.mktemp("home_assistant"), fahrenheit)
            return stack.enter_context(closing(hub))

        yield real_hub


def started(real_hub, fahrenheit):
    if FOLDER:
        hub = real_hub(fahrenheit)
        hub.reset()
        yield hub
    else:
        with closing(FakeHub(fahrenheit)) as hub:
            hub.start()
            yield hub


@pytest.fixture
def hub(real_hub):
    yield from started(real_hub, fahrenheit=False)


@pytest.fixture
def fahrenheit_hub(real_hub):
    yield from started(real_hub, fahrenheit=True)
