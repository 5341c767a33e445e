"""Serves moto on a loopback port: serve_moto.py PORT."""

import copy
import sys

from moto.stepfunctions.models import StateMachine
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

# moto copies a state machine for each execution. From the second on, the copy
# reaches a lock held by the first, and fails.
StateMachine.__deepcopy__ = lambda self, memo: copy.copy(self)

# moto's own launcher would overwrite MOTO_PORT, which says where its Step
# Functions engine sends Lambda tasks.
run_simple("127.0.0.1", int(sys.argv[1]), DomainDispatcherApplication(create_backend_app), threaded=True)
