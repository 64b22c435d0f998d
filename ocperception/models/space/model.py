"""SPACE, put together."""

import math

import torch
from torch import Tensor, nn

from ocperception.core.architecture import CELL, SpaceSettings
from ocperception.models.outputs import Guide, ModelOutput, Objects
from ocperception.models.space import elbo
from ocperception.models.space.background import BACKGROUNDS
from ocperception.models.space.glimpses import GlimpseCoder, blend_glimpses, paste_glimpses
from ocperception.models.space.proposer import Proposer
from ocperception.models.space.voting import most_confident, snap, vote, vote_by_score


class Space(nn.Module):
    """`forward` samples the latents and gives the training output; `detect` is deterministic."""

    cell_size = float(CELL)
    decodes = True
    """Without decoding, `forward` gives no masks and a base loss of zero."""

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.settings = settings
        self.elbo_settings = elbo.ElboSettings()
        self.proposer = Proposer(settings, frame_size)
        self.coder = GlimpseCoder(settings)
        self.background = BACKGROUNDS[settings.background](settings, frame_size)

    @property
    def anchors(self) -> Tensor:
        return self.proposer.anchors

    @torch.no_grad()
    def detect(
        self, frames: Tensor, area: tuple[int, int, int, int], threshold: float = 0.5, spare: int = 0
    ) -> Objects:
        """The objects that cells within a cell's width of `area` propose, from uint8 (B, H, W, 3).

        After all of them come `spare` proposals a frame, drawn from those whose presence is under `threshold`.
        """
        images = frames.float() / 255
        logits, fine, trunk = self.proposer(images)
        centers = (self.proposer.cells + 0.5) * CELL
        inside = (
            (centers >= centers.new_tensor(area[:2]) - CELL) & (centers <= centers.new_tensor(area[2:]) + CELL)
        ).all(1)
        chosen = most_confident(
            logits, (logits > math.log(threshold / (1 - threshold))) & inside, self.settings.max_proposals
        )
        owners, proposals = chosen.nonzero().T
        where, _ = self.proposer.posterior(fine, trunk, owners, proposals)
        ranks = logits[owners, proposals]
        kept, boxes = vote(owners, self.proposer.to_boxes(where, proposals), ranks, ranks.sigmoid())
        owners, proposals = owners[kept], proposals[kept]
        if spare:
            more_owners, more = most_confident(torch.rand_like(logits), ~chosen, spare).nonzero().T
            where, _ = self.proposer.posterior(fine, trunk, more_owners, more)
            boxes = torch.cat([boxes, self.proposer.to_boxes(where, more)])
            owners, proposals = torch.cat([owners, more_owners]), torch.cat([proposals, more])
        boxes = snap(boxes)
        what, _ = self.coder.encode(images, owners, boxes)
        return Objects(owners, proposals, boxes, logits[owners, proposals].sigmoid(), what)

    def forward(self, frames: Tensor, guide: Guide | None = None) -> ModelOutput:
        logits, posterior = self.proposer.propose(frames)
        presence, limit = logits.detach().sigmoid(), self.settings.max_proposals
        sampled = elbo.sample_logits(logits) if self.decodes or guide is None else logits
        if guide is None:  # With no motion to point at objects, reconstruction has to try some.
            tried = most_confident(sampled.detach(), presence >= 0, self.elbo_settings.rendered_proposals)
            located = chosen = most_confident(presence, presence > 0.5, limit) | tried
        else:
            taught = guide.taught
            reported = chosen = most_confident(presence, (presence > 0.5) & taught, limit)
            if guide.weight:
                presence = presence.lerp(guide.presence, guide.weight)
                chosen = most_confident(presence, (presence > 0.5) & taught, limit)
            located = chosen | guide.near | reported
        owners, proposals = located.nonzero().T
        where, where_spread = posterior(owners, proposals)
        own_boxes = self.proposer.to_boxes(where, proposals)
        all_boxes = self.anchors.expand(len(frames), -1, -1).index_put((owners, proposals), own_boxes)

        rows = chosen[owners, proposals].nonzero()[:, 0]
        owners, proposals = owners[rows], proposals[rows]
        scores = presence[owners, proposals]
        guided = self._guide_boxes(own_boxes.detach()[rows], owners, proposals, guide)
        kept, boxes = vote_by_score(owners, guided, scores)
        rows, owners, boxes = rows[kept], owners[kept], snap(boxes)
        what, what_spread = self.coder.encode(frames, owners, boxes)
        objects = Objects(owners, proposals[kept], boxes, scores[kept], what)
        if not self.decodes:
            return ModelOutput(
                logits, all_boxes, objects, logits.new_zeros(0, *frames.shape[1:3]), logits.new_zeros(())
            )
        masks, loss = self._reconstruct(
            frames, logits, sampled, objects, (where[rows], where_spread[rows]), what_spread, guide
        )
        return ModelOutput(logits, all_boxes, objects, masks, loss)

    @staticmethod
    def _guide_boxes(boxes: Tensor, owners: Tensor, proposals: Tensor, guide: Guide | None) -> Tensor:
        if guide is None or not guide.weight:
            return boxes
        return boxes.lerp(guide.boxes[owners, proposals], guide.weight * guide.near[owners, proposals, None])

    def _reconstruct(
        self,
        frames: Tensor,
        logits: Tensor,
        sampled: Tensor,
        objects: Objects,
        where_posterior: tuple[Tensor, Tensor],
        what_spread: Tensor,
        guide: Guide | None,
    ) -> tuple[Tensor, Tensor]:
        """The foreground masks of the first frames, and their negative ELBO per pixel."""
        settings = self.elbo_settings
        images = frames[: settings.reconstructed_frames].float().div_(255)
        count = int((objects.frames < len(images)).sum())
        owners, proposals = objects.frames[:count], objects.proposals[:count]
        presence = (sampled[owners, proposals] / settings.temperature).sigmoid()
        if guide is not None:
            presence = presence.lerp(guide.presence[owners, proposals], guide.weight)
        prior = images.new_tensor([settings.shift_std] * 2 + [settings.scale_std] * 2 + [1])
        where, where_divergence = elbo.sample_normal(where_posterior[0][:count], where_posterior[1][:count], prior)
        boxes = self._guide_boxes(self.proposer.to_boxes(where, proposals), owners, proposals, guide)
        what_posterior = objects.encodings[:count], what_spread[:count]
        if guide is None:  # An untaught box is far from sure, so its glimpse comes from where it will be drawn.
            what_posterior = self.coder.read(blend_glimpses(images, owners, boxes, self.coder.size), boxes)
        what, what_divergence = elbo.sample_normal(*what_posterior)
        scenery = self.background(images)

        canvas = len(images), images.shape[1], images.shape[2]
        foreground, masks = paste_glimpses(self.coder.decode(what), owners, boxes, presence, where[:, 4], canvas)
        alpha = masks if guide is None else masks.lerp(guide.masks[: len(images)], guide.weight)
        likelihood = elbo.log_likelihood(images, foreground, alpha, scenery.colors, scenery.log_shares, settings)
        # At a discount, an untaught proposal would stay nearly absent and still lend the mixture its colours.
        charged = 1 if guide is None else presence
        divergence = (
            elbo.presence_divergence(logits[: len(images)], settings.presence_prior).sum()
            + (charged * (where_divergence + settings.what_weight * what_divergence)).sum()
            + scenery.divergence
        )
        return masks, (divergence - likelihood.sum()) / likelihood.numel()
