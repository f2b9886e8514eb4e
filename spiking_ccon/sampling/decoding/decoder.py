"""What a decoder can do. Each circuit that decodes has its own, in its own folder."""

from abc import ABC, abstractmethod

from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.sampling.decoding.fitted import Fitted
from spiking_ccon.sampling.requests import DecodeRequest
from spiking_ccon.sampling.results import Trajectories


class Decoder(ABC):
    @abstractmethod
    def fit(self, spikes: Spikes, behaviour: Behaviour, min_speed: float) -> Fitted:
        """Learns all that it needs from `behaviour`, which is that of the training span alone."""

    @abstractmethod
    def decode(self, fitted: Fitted, request: DecodeRequest) -> Trajectories:
        """Estimates the fitted variables from spikes, using nothing later than each moment."""
