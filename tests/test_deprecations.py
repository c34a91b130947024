import subprocess
import sys
import warnings

import pytest


@pytest.mark.parametrize("category", [DeprecationWarning, FutureWarning])
def test_a_deprecation_that_our_own_call_causes_is_an_error(category):
    with pytest.raises(category):
        warnings.warn_explicit("It will go.", category, "rows.py", 1, "halluspan.records.rows")
    for module, code in [("halluspan.records.rows", 1), ("a_library", 0)]:
        script = f"import warnings; warnings.warn_explicit('', {category.__name__}, 'a.py', 1, {module!r})"
        assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == code
