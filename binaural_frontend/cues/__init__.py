"""The paper's cues: gammatones, then ITD, ILD and IC."""
