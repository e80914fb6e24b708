"""Stand-ins for speech: emissions that spell a text, and a tiny wav2vec2 with random weights."""

import json
import string

import numpy as np

LABELS = ["<pad>", "|", "'", *string.ascii_uppercase]


def emissions(text, wrong=-30.0):
    """Each letter, then a blank. A slash is a pause, and what has no label makes no sound."""
    frames = []
    for character in text.upper().replace(" ", "|"):
        if character in LABELS:
            frames += [LABELS.index(character), 0]
        frames += [0] * 25 * (character == "/")
    return np.where(np.eye(len(LABELS))[frames], 0, wrong).astype(np.float32)


def save_wav2vec2(folder, **settings):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24}
    config = transformers.Wav2Vec2Config(
        vocab_size=len(LABELS),
        num_hidden_layers=2,
        conv_dim=(8, 8, 8),
        conv_kernel=(20, 8, 8),
        conv_stride=(10, 8, 4),
        num_conv_pos_embedding_groups=2,
        **sizes | {"num_conv_pos_embeddings": 6} | settings,
    )
    model = transformers.Wav2Vec2ForCTC(config).eval()
    with torch.no_grad():  # so that no bias is 0 and no scale 1
        for parameter in model.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({label: i for i, label in enumerate(LABELS)}))
    return model
