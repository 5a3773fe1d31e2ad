import os
import sys
from pathlib import Path

from hypothesis import settings

# The commands under test are those of the Python that runs pytest.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=40)
settings.register_profile("thorough", deadline=None, database=None, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
