"""A bot that plays the policy of a network in an ONNX file. It needs onnxruntime, and no JAX.

zero export best -o agent.onnx
zero match examples/onnx_bot.py:OnnxBot,model=agent.onnx best
"""

import json
from typing import Any

import numpy as np
import onnxruntime


class OnnxBot:
    def __init__(self, model: str) -> None:  # a file that an option names is part of the bot's identity
        self.network = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        facts = self.network.get_modelmeta().custom_metadata_map
        self.move_names, self.observation_encoder = json.loads(facts["moves"]), facts.get("encoder")
        self.stochastic = facts.get("samples") == "true"  # otherwise it plays its favourite move

    def move(self, position: Any) -> str:
        legal = np.isin(self.move_names, position.legal)
        known = {"observations": position.observation, "legal": legal, "seat": position.seat}
        inputs = {each.name: np.float32([known[each.name]]) for each in self.network.get_inputs()}
        (logits,) = self.network.run(["logits"], inputs)
        if self.stochastic:  # with this noise, the largest logit is a draw from their softmax
            logits = logits + position.rng.gumbel(size=logits.shape)
        by_name = dict(zip(self.move_names, logits[0], strict=True))
        return max(position.legal, key=by_name.__getitem__)
