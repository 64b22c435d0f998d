import pytest
import torch
from support import TINY_MODEL, TOY_SIZE
from torch.distributions import Bernoulli, Normal, kl_divergence

from ocperception.models.space import elbo
from ocperception.models.space.glimpses import blend_glimpses, cut_glimpses, paste_glimpses
from ocperception.models.space.model import Space


def test_the_elbo_alone_reaches_every_weight():
    torch.manual_seed(0)
    model = Space(TINY_MODEL, TOY_SIZE)
    model(torch.randint(256, (2, *TOY_SIZE, 3), dtype=torch.uint8)).base_loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None or not weight.grad.any()] == []
    assert model.proposer.head[-1].weight.grad.any(dim=1).all()  # Shift, scale and depth, with their spreads.


def test_the_prior_on_encodings_is_charged_as_it_warms_up():
    torch.manual_seed(0)
    model, frames = Space(TINY_MODEL, TOY_SIZE), torch.randint(256, (2, *TOY_SIZE, 3), dtype=torch.uint8)

    def loss(progress, **changes):
        torch.manual_seed(1)
        model.elbo_settings = elbo.ElboSettings(**changes).at(progress)
        return model(frames).base_loss

    free, full = loss(1, what_weight=0), loss(0)
    shares = [((loss(progress, what_warm_up=0.5) - free) / (full - free)).item() for progress in (0, 0.125, 0.5, 1)]
    assert free < full and shares == pytest.approx([0, 0.25, 1, 1], abs=1e-3)
    assert torch.autograd.grad(full - free, model.coder.encoder[-1].bias)[0].abs().min() > 1e-4
    with pytest.raises(ValueError, match="what_warm_up"):
        elbo.ElboSettings(what_warm_up=500)  # Steps, where it takes a share.


def test_divergences_equal_torch_distributions():
    mean, spread, logits = torch.tensor([[0.3, -1.0]]), torch.tensor([[0.0, 3.0]]), torch.tensor([-3.0, 2.0])
    posterior = Normal(mean, torch.nn.functional.softplus(spread - 2) + 1e-4)
    torch.testing.assert_close(elbo.sample_normal(mean, spread)[1], kl_divergence(posterior, Normal(0, 1)).sum(1))
    expected = kl_divergence(Bernoulli(logits=logits), Bernoulli(torch.tensor(0.1)))
    torch.testing.assert_close(elbo.presence_divergence(logits, 0.1), expected)


def test_the_likelihood_is_the_mixture_of_equation_5():
    pixel, foreground, background = torch.tensor([[0.5, 0.4, 0.6], [0.6, 0.4, 0.3], [0.4, 0.5, 0.6]])
    expected = (
        0.3 * Normal(foreground, 0.2).log_prob(pixel).sum().exp()
        + 0.7 * 0.4 * Normal(background, 0.1).log_prob(pixel).sum().exp()
        + 0.7 * 0.6 * Normal(pixel, 0.1).log_prob(pixel).sum().exp()
    )
    components, log_shares = torch.stack([background, pixel])[None], torch.tensor([[0.4, 0.6]]).log()
    found = elbo.log_likelihood(pixel, foreground, torch.tensor(0.3), components, log_shares, elbo.ElboSettings())
    assert found.exp().item() == pytest.approx(expected.item(), rel=1e-3)


def test_pasting_undoes_cutting():
    images, frames, boxes = torch.rand(2, 12, 16, 3), torch.tensor([1]), torch.tensor([[3.0, 5, 7, 9]])
    sprite = torch.cat([cut_glimpses(images, frames, boxes, 4).permute(0, 3, 1, 2), torch.ones(1, 1, 4, 4)], dim=1)
    colors, alpha = paste_glimpses(sprite, frames, boxes, torch.ones(1), torch.zeros(1), (2, 12, 16))
    torch.testing.assert_close(colors[1, 5:9, 3:7], images[1, 5:9, 3:7], atol=1e-4, rtol=0)
    assert alpha.sum().item() == pytest.approx(16, abs=1e-3)


def test_blended_glimpses_equal_cut_ones_on_the_pixel_grid():
    images, frames = torch.rand(3, 12, 16, 3), torch.tensor([0, 1, 2])
    boxes = torch.tensor([[3.0, 5, 7, 9], [-1, -2, 3, 2], [13, 10, 17, 14]])
    torch.testing.assert_close(blend_glimpses(images, frames, boxes, 4), cut_glimpses(images, frames, boxes, 4))


def test_the_nearer_object_hides_the_deeper():
    sprites = torch.tensor([[1.0, 0, 0, 1], [0, 0, 1, 1]])[..., None, None].expand(2, 4, 2, 2)
    boxes = torch.tensor([[0.0, 0, 2, 2]] * 2)
    colors, _ = paste_glimpses(
        sprites, torch.zeros(2, dtype=int), boxes, torch.ones(2), torch.tensor([6.0, -6]), (1, 2, 2)
    )
    assert colors[0, 0, 0].tolist() == pytest.approx([0, 0, 1], abs=0.01)
