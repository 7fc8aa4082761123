"""Cloud logins that take the place of a kubeconfig's plugin when that program is not there.

Each runs as a plugin would, in a process of its own. So the cloud's library sees the plugin's
variables, is stopped at the plugin's time limit, and is never loaded by the run itself.
"""
