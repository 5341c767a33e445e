"""Serves moto on a loopback port: serve_moto.py PORT."""

import copy
import sys

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from moto.kms.models import Key, kms_backends
from moto.kms.utils import ECDSAPrivateKey
from moto.stepfunctions import models
from moto.stepfunctions.parser.models import stepfunctions_parser_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

# moto copies a state machine for each execution. From the second on, the copy
# reaches a lock held by the first, and fails.
models.StateMachine.__deepcopy__ = lambda self, memo: copy.copy(self)

# Its CloudFormation would put a state machine in the backend that runs none.
models.stepfunctions_backends = stepfunctions_parser_backends


# Its CloudFormation would also make every key a symmetric one.
def create_key(_name, resource, account, region, **_):
    given = resource["Properties"]
    usage, spec = given.get("KeyUsage", "ENCRYPT_DECRYPT"), given.get("KeySpec", "SYMMETRIC_DEFAULT")
    return kms_backends[account][region].create_key(given["KeyPolicy"], usage, spec, given.get("Description"), [])


Key.create_from_cloudformation_json = staticmethod(create_key)

# Its KMS ignores MessageType=DIGEST, the only kind that Liaison sends, and hashes again.
ECDSAPrivateKey.sign = lambda self, digest, _: self.private_key.sign(digest, ec.ECDSA(utils.Prehashed(hashes.SHA256())))

# moto's own launcher would overwrite MOTO_PORT, which says where its Step
# Functions engine sends Lambda tasks.
run_simple("127.0.0.1", int(sys.argv[1]), DomainDispatcherApplication(create_backend_app), threaded=True)
