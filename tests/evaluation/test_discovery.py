import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs

from ocperception import Detections, load_bundle
from ocperception.evaluation.discovery import encodings, localization
from ocperception.evaluation.discovery.scores import score_model


@needs("pycocotools")
@settings(max_examples=15)
@given(seed=st.integers(0, 1000), iou=st.sampled_from([0.1, 0.5, 0.75]))
def test_the_precision_recall_curve_is_cocos(seed, iou):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rng = np.random.default_rng(seed)

    def draw(count):
        corners = rng.integers(0, 6, (count, 2))
        return Detections(
            np.hstack([corners, corners + rng.integers(4, 9, (count, 2))]), ["A"] * count, rng.random(count)
        )

    def as_coco(frames):
        rows = [(at, *row) for at, own in enumerate(frames) for row in zip(own.boxes.tolist(), own.scores, strict=True)]
        coco, same = COCO(), {"category_id": 1, "iscrowd": 0, "area": 1}
        coco.dataset = {"images": [{"id": at} for at in range(len(frames))], "categories": [{"id": 1}]}
        coco.dataset["annotations"] = [
            {"id": number + 1, "image_id": at, "bbox": [x0, y0, x1 - x0, y1 - y0], "score": score, **same}
            for number, (at, (x0, y0, x1, y1), score) in enumerate(rows)
        ]
        coco.createIndex()
        return coco

    found, truth = ([draw(rng.integers(least, 5)) for _ in range(8)] for least in (0, 1))
    oracle = COCOeval(as_coco(truth), as_coco(found), "bbox")
    oracle.params.iouThrs = np.array([iou])
    oracle.evaluate()
    oracle.accumulate()
    ours = localization.precision_at_recalls(found, truth, iou, points=101)
    np.testing.assert_allclose(ours, oracle.eval["precision"][0, :, 0, 0, -1], atol=1e-9)


def test_foreground_ari_looks_at_the_objects_pixels_alone():
    frame, boxes = np.zeros((20, 20, 3), np.uint8), np.array([[2, 2, 8, 8], [12, 12, 18, 18]])
    frame[3:6, 3:6], frame[13:16, 13:16] = 200, 90
    assert localization.foreground_ari(frame, boxes, frame[..., 0]) == 1
    assert localization.foreground_ari(frame, boxes, localization.segments_from_boxes(boxes, (20, 20))) == 1
    assert localization.foreground_ari(frame, boxes, frame[..., 0] > 0) == 0
    assert localization.foreground_ari(frame, boxes[:1], frame[..., 0]) is None


@pytest.mark.parametrize(("telling", "low", "high"), [(True, 1, 1), (False, -0.1, 0.45)])
def test_encoding_scores_tell_classes_from_noise(telling, low, high):
    rng = np.random.default_rng(0)
    kinds = np.arange(300) % 3
    known, test = (
        encodings.Encoded(telling * np.eye(3)[kinds] + rng.normal(0, 0.05, (300, 3)), kinds.astype(str)) for _ in "ab"
    )
    scores = encodings.few_shot_accuracy(known, test, 1), encodings.cluster_accuracy(known, test)
    assert all(low <= score <= high for score in (*scores, encodings.clustering_ami(test)))


def test_the_shipped_pong_detector_scores_high(pong_data):
    scores = score_model(load_bundle("Pong", device="torch-cpu").runtime().model, pong_data)
    assert all(scores["relevant"][name] > 85 for name in ("f_score", "count_accuracy", "ari", "16_shot", "ap"))
    assert scores["all"]["recall"] > 85
