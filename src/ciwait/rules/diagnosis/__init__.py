"""Why a wait did not pass."""
