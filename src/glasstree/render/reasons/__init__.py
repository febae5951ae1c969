"""The reason for one row's prediction, in words."""

from glasstree.render.reasons.base import Reason
from glasstree.render.reasons.joint import JointReason
from glasstree.render.reasons.listing import ReasonList
from glasstree.render.reasons.rates import RateReason
from glasstree.render.reasons.single import TreeReason

__all__ = ["JointReason", "RateReason", "Reason", "ReasonList", "TreeReason"]
