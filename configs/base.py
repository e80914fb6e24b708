"""Every key, with the values for a mid-sized Transformer. The named configs change some of them."""

from dataclasses import asdict
from typing import Any

from ml_collections import ConfigDict

from stylejax.sfst.settings import SfstSettings


def get_config() -> ConfigDict:
    config = ConfigDict()
    config.seed = 1  # of initialisation and training
    config.stage = "all"  # or the stage to stop after: pretrain, finetune
    config.metric = "bleu"  # what dev selects on: bleu, sari, chrf, wer, perplexity
    config.init = ""  # a model to start from; its vocabulary and architecture are kept
    config.criterion = ""  # meaning, grammar or style: train that learned metric, not a rewriter
    config.evaluators = {"meaning": "", "grammar": "", "style": ""}  # to score the test outputs
    config.precision = "auto"  # of matrix products: float32, bfloat16
    config.mesh = {"data": -1, "fsdp": 1, "tensor": 1}  # -1 takes the remaining devices

    config.data = {
        "train": "",  # a table, or a prefix P of files P.<style>; by default the built-in corpus
        "dev": "",  # held out from train when not given
        "test": "",
        "source": "",  # the two styles; a two-column table needs neither
        "target": "",
        "extra_train": "",  # further corpora for training alone, separated by commas
        "extra_targets": "",  # further styles to write, likewise; `rewrite --to` chooses
        "both_ways": False,  # also learn to write the source style
        "control": False,  # learn to follow search.length and search.change
        "raw": "",  # text for pre-training
        "raw_filter": False,  # keep raw sentences of 5 to 25 words, without URLs or questions
        "raw_check": True,  # if it is unlike the targets, also train without it; dev chooses
        "bitext": "",  # pivot-language pairs, for backtranslate
        "pivot": "",  # the bitext's foreign side; by default what pretrain.backward reads
        "prefix": "",  # what a hub model reads before each source, such as T5's task
        "encoding": "utf-8",
        "tokenize": "auto",  # what a word is: 13a, none (white space), char
        "lowercase": False,  # score without case
        "max_pairs": 0,  # train on a sample of this size; 0 takes all
        "max_raw": 0,  # the same for raw sentences
        "max_dev": 1000,  # select on a sample of dev of this size
        "max_length": 256,  # tokens; longer pairs are left out of training
        "seed": 0,  # of splits, samples and synthetic data
    }
    config.vocabulary = {
        "size": 8192,
        "fold_case": True,  # spell capitals as marks, so that "The" and "the" share a piece
        "moses": "",  # a language code: normalise and tokenise as the Moses toolkit does
    }
    config.model = {
        "family": "transformer",  # or lstm, conv, sfst
        "width": 256,
        "heads": 4,
        "hidden": 1024,  # of the Transformer's feed-forward layers
        "state": 256,  # of the LSTM's layers
        "encoder_layers": 3,
        "decoder_layers": 2,
        "copy_head": False,  # a pointer into the source
        "copy_prior": False,  # draw attention to where copying would go on
        "local_attention": True,  # draw self-attention to the neighbours
    }
    config.pretrain = _training() | {
        "objective": "auto",  # or those in docs/training.md, joined by +
        "forward": "",  # the translator to the pivot language
        "backward": "",  # and the one from it
        "forward_prefix": "",  # for a T5 translator, such as "translate English to German:"
        "backward_prefix": "",
        "beam": 1,  # for the translators
        "temperature": 0.0,  # above 0, the translators sample
        "transfer_temperature": 1.0,  # the same for the transducer of backtransfer
        "min_similarity": 0.4,  # translated pairs that share fewer of their words are dropped
        "real_pairs": 0,  # times that the real pairs join the synthetic ones in an epoch
        "dev_sentences": 300,  # raw sentences held out, whose perplexity selects
        "test_beam": 0,  # for the test score before fine-tuning; 0 takes search.beam
    }
    config.finetune = _training() | {
        "scratch_factor": 1.0,  # multiplies the rate for a model that was not pre-trained
    }
    config.search = {
        "beam": 5,
        "length_penalty": 1.0,
        "copy_bonus": 0.0,  # nats for the token that copying would write next
        "length": 0.93,  # with data.control: the output's length over the input's
        "change": 0.25,  # and the share of characters to edit
        "tune": True,  # choose a network's settings, or a transducer's weights, on dev
        "tuned": "change,length,copy_bonus,length_penalty",  # which settings, in this order
        "fallback": False,  # also train a transducer, and use it if it does better on dev
    }
    config.sfst = asdict(SfstSettings())
    return config


def _training() -> dict[str, Any]:
    return {
        "steps": 20_000,  # at most
        "epochs": 0,  # at most, or 0; fine-tuning counts the real pairs' passes in pre-training too
        "batch_tokens": 4096,  # of each side, padding included
        "accumulate": 1,  # a batch goes through in so many parts, to save memory
        "shapes": 4,  # padded lengths at most, each of which is compiled
        "optimizer": "adam",  # or muon
        "learning_rate": 1e-3,
        "warmup": 400,  # steps
        "schedule": "plateau",  # or linear, which falls to zero at the last step
        "evaluate_every": 200,  # steps; a checkpoint is saved too
        "evaluate_epochs": 0.0,  # or this share of an epoch, if that is more, up to steps / 8
        "plateau_patience": 4,  # evaluations without gain before the rate falls
        "plateau_factor": 0.7,
        "patience": 12,  # evaluations without gain before training stops; 0 never stops
        "average": 4,  # the mean of this many best checkpoints is kept if it is no worse
        "dropout": 0.1,  # of embeddings and residuals
        "inner_dropout": 0.0,  # of attention weights and feed-forward activations
        "label_smoothing": 0.1,
        "generator_share": 0.03,  # of a copying model's loss, for writing without the pointer
        "scramble": 0.0,  # the share of pairs in which copied tokens give way to random ones
        "frozen": "",  # a pattern for the paths of parameters that are not trained
        "weight_decay": 0.01,
        "adam_b2": 0.98,
        "clip_norm": 1.0,  # of the whole gradient; 0 for none
        "clip_value": 0.0,  # of each of its elements
    }
