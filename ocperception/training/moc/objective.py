"""The whole MOC loss of a batch: equation 4."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import torch
from torch import Tensor

from ocperception.core.settings import Share, between, settings_type
from ocperception.models.outputs import DiscoveryModel, Guide, ModelOutput
from ocperception.motion.targets import UNKNOWN, TrainingExample
from ocperception.training.moc import losses
from ocperception.training.moc.assignment import Assigner
from ocperception.training.moc.matching import match_masks
from ocperception.training.moc.schedule import alignment, guidance_weight, linear_alignment

Scheme = Literal["base", "motion", "moc"]
_NotNegative = Annotated[float, between(0, 1e9)]


@settings_type
class MOCSettings:
    """The weights and forms of the losses. docs/method.md gives the reason for each default.

    Args:
        form: paper: the published squared errors and plain continuity sum.
        base_weight: Of the model's own loss, such as SPACE's ELBO.
        alpha_weight: Of the foreground mask's loss.
        presence_weight: Of the presence loss.
        where_weight: Of the box loss.
        mask_weight: Of the Hungarian mask loss, which stands for those three in a model with masks.
        continuity_weight: Of the continuity loss.
        beta: The weight of matched pairs against the others; the paper has 5.
        neighbours_only: Compare objects only within 3x3 cells.
        guided_share: The share of training during which motion is mixed into the latents.
        max_alignment: The paper's 1 switches motion off once the model agrees with it.
        mismatch_tolerance: Box error that does not count against alignment.
        count_tolerance: How many times motion's count of objects the model may report.
    """

    form: Literal["tuned", "paper"] = "tuned"
    base_weight: _NotNegative = 1.0
    alpha_weight: _NotNegative = 10.0
    presence_weight: _NotNegative = 300.0
    where_weight: _NotNegative = 50.0
    mask_weight: _NotNegative = 4.0
    continuity_weight: _NotNegative = 1.0
    beta: _NotNegative = 1.0
    neighbours_only: bool = False
    guided_share: Share = 0.6
    max_alignment: Share = 0.5
    mismatch_tolerance: _NotNegative = 0.1
    count_tolerance: _NotNegative = 1.25


class MOCObjective:
    def __init__(
        self, model: DiscoveryModel, settings: MOCSettings, scheme: Scheme = "moc", knows_kinds: bool = False
    ) -> None:
        """If the teacher `knows_kinds`, its identities alone say which objects are alike, throughout a batch."""
        self._knows_kinds = knows_kinds
        self._model, self._settings, self._scheme = model, settings, scheme
        self._assign = None if model.anchors is None else Assigner(model.anchors, model.cell_size)

    def __call__(
        self, examples: Sequence[TrainingExample], progress: float, device: str = "cpu", decoding_weight: float = 1.0
    ) -> dict[str, Tensor]:
        """`"loss"` and its terms. Scenes come in pairs of nearby frames; `progress` runs from 0 to 1.

        `decoding_weight` scales the terms that need a decoded frame: the base loss and the alpha loss.
        """
        settings = self._settings
        frames = torch.from_numpy(np.stack([example.frame for example in examples])).to(device)
        if self._scheme == "base":
            return {"loss": self._model(frames, None).base_loss}
        if self._assign is None:
            output = self._model(frames, None)
            matching = match_masks(output.masks, examples, int(self._model.cell_size), settings.form == "tuned")
            terms, identities, aligned = {"mask": matching.loss}, matching.identities, linear_alignment(progress)
        else:
            guide = self._assign(examples, guidance_weight(progress, settings.guided_share))
            output = self._model(frames, guide)
            extent = output.boxes.new_tensor([frames.shape[2], frames.shape[1]] * 2)
            terms, identities = self._motion_terms(output, guide, extent), guide.identities
            aligned = self._alignment(output, guide, extent)
        weights = {name: getattr(settings, f"{name}_weight") for name in terms}
        motion = sum(weights[name] * (decoding_weight if name == "alpha" else 1) * terms[name] for name in terms)
        aligned = min(aligned, settings.max_alignment)
        loss = settings.base_weight * decoding_weight * output.base_loss + (1 - aligned) * motion
        if self._scheme == "moc":
            terms["continuity"] = self._continuity(output, identities, frames[..., 0].numel())
            loss = loss + aligned * settings.continuity_weight * terms["continuity"]
        if decoding_weight:
            terms["base"] = output.base_loss
        return {"loss": loss, "alignment": torch.tensor(aligned), **terms}

    def _motion_terms(self, output: ModelOutput, guide: Guide, extent: Tensor) -> dict[str, Tensor]:
        terms = {}
        if len(output.masks):
            terms["alpha"] = losses.alpha_loss(output.masks, guide.masks[: len(output.masks)]) / output.masks.numel()
        logits, targets = output.presence_logits, guide.presence
        if self._settings.form == "paper":
            # Per pixel, like the base loss, so that the published weights keep their meaning.
            presence = losses.presence_loss(logits.sigmoid()[guide.certain], targets[guide.certain])
            where = losses.where_loss(
                output.boxes / extent, guide.boxes / extent, output.presence_logits.sigmoid(), guide.presence
            )
            return terms | {"presence": presence / guide.masks.numel(), "where": where / guide.masks.numel()}
        presence = losses.focal_presence_loss(logits, targets, guide.certain) / targets.sum().clamp(min=1)
        near = guide.near.flatten().nonzero()[:, 0]
        boxes, motion_boxes = (values.flatten(0, 1).index_select(0, near) for values in (output.boxes, guide.boxes))
        where = losses.edge_loss(boxes, motion_boxes) / max(len(near), 1)
        return terms | {"presence": presence, "where": where}

    @torch.no_grad()
    def _alignment(self, output: ModelOutput, guide: Guide, extent: Tensor) -> float:
        """Measured on the batch's last frame."""
        seen = (output.presence_logits[-1] > 0) & guide.certain[-1]
        motion_boxes = guide.boxes[-1, guide.presence[-1] > 0]
        tolerances = self._settings.mismatch_tolerance, self._settings.count_tolerance
        return alignment(output.boxes[-1, seen] / extent, motion_boxes / extent, *tolerances)

    def _continuity(self, output: ModelOutput, identities: Tensor, pixels: int) -> Tensor:
        """Between the first and the second frame of every pair at once."""
        settings, objects = self._settings, output.objects
        first, second = ((objects.frames % 2 == turn).nonzero()[:, 0] for turn in range(2))
        points = (objects.boxes[:, :2] + objects.boxes[:, 2:]) / 2
        similarities = losses.cosine_similarities(*(objects.encodings.index_select(0, own) for own in (first, second)))
        considered = objects.frames[first, None] + 1 == objects.frames[second]
        if settings.neighbours_only:
            cells = (points / self._model.cell_size).floor()
            considered &= losses.neighbours(cells[first], cells[second])
        matches = losses.continuity_matches(
            similarities.detach(), torch.cdist(points[first], points[second]), considered
        )
        if settings.form == "paper":
            return losses.continuity_loss(similarities, matches, considered, settings.beta) / pixels
        # Copies of one sprite are the same thing wherever they are, so they are not pushed apart.
        identities = identities[objects.frames, objects.proposals]
        copies = (identities[first, None] == identities[second]) & (identities[first, None] != UNKNOWN)
        same = matches | copies
        if self._knows_kinds:  # A door that opens stays in its place, and is never seen beside a shut one.
            known = (identities[first, None] != UNKNOWN) & (identities[second] != UNKNOWN)
            same, considered = copies, known
        return losses.balanced_continuity_loss(similarities, same, considered & ~same, settings.beta)
