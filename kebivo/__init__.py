"""The Django project: settings, the command line, the client for pipelines, and the layers that the apps share.

Importing it loads no Django, so a pipeline can use `kebivo.client` alone.
"""

from kebivo import renamed

renamed.install()
