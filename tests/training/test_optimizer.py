import jax
import numpy as np
import optax

from stylejax.training.optimizer import make_optimizer


def test_muon_equals_that_of_optax_and_leaves_the_rest_to_adam():
    random = np.random.default_rng(0)
    shapes = {"a": (16, 48), "b": (48, 16), "c": (16, 48)}
    gradients = {name: {"kernel": random.normal(size=shape)} for name, shape in shapes.items()}
    gradients["embedding"] = {"table": random.normal(size=(20, 16))}
    gradients = jax.device_put(gradients)

    def first_update(optimizer):
        return jax.jit(optimizer.update)(gradients, optimizer.init(gradients), gradients)[0]

    options = {"adam_b2": 0.98, "weight_decay": 0.0, "clip_norm": 0, "clip_value": 0}
    ours = first_update(make_optimizer("muon", "float32", **options))
    theirs = first_update(optax.contrib.muon(-1.0, consistent_rms=0.2))
    for name in shapes:
        np.testing.assert_allclose(ours[name]["kernel"], theirs[name]["kernel"], atol=1e-4)
    signs = np.sign(gradients["embedding"]["table"])
    np.testing.assert_allclose(ours["embedding"]["table"], signs, atol=1e-3)
