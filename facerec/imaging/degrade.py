"""RGB pixels as worse light, a worse camera or something in the way would leave them."""

from functools import cache

import cv2
import numpy as np

from facerec.imaging.landmarks import Points
from facerec.types import Array

_LUMA = np.array([0.299, 0.587, 0.114])
# Skin is bright and even in the near infrared, as it is in the red channel.
_INFRARED = np.array([0.85, 0.15, 0.0])
_LEVELS = np.arange(256) / 255
_LARGEST_SIDE = 256


def degraded(image: Array, random: np.random.Generator, harshness: float = 1) -> Array:
    """Another exposure and colour and, more often with more `harshness`, shade, blur and noise."""
    shade, blur, coarse, dark, noise, compress = random.random(6) / harshness
    size = image.shape[1::-1]
    if shade < 0.25:
        image = _shaded(image, random)
    if blur < 0.12:
        image = cv2.GaussianBlur(
            image, (0, 0), random.uniform(0.4, 1.5), sigmaY=random.uniform(0.4, 1.5)
        )
    elif coarse < 0.1:
        factor = random.uniform(0.3, 0.7)
        small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, size)
    gain = random.uniform(0.12, 0.5) if dark < 0.12 else random.uniform(0.7, 1.25)
    image = _recoloured(image, random, gain)
    if noise < 0.2 or dark < 0.08:
        top, left = random.integers(_LARGEST_SIDE, size=2)
        grain = _noise()[top : top + size[1], left : left + size[0]]
        strength = random.uniform(1, 10) * gain**0.5 / 32
        image = cv2.addWeighted(image, 1, grain, strength, -128 * strength)
    if compress < 0.1:
        image = compressed(image, random.integers(20, 70))
    return image


def compressed(image: Array, quality: int | np.integer) -> Array:
    """As it comes back from a JPEG file."""
    _, content = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_UNCHANGED))


def _recoloured(image: Array, random: np.random.Generator, gain: float) -> Array:
    kind = random.random()
    saturation = 0 if kind < 0.2 else random.uniform(0.5, 1.4)
    mixing = saturation * np.eye(3) + (1 - saturation) * (_INFRARED if kind < 0.06 else _LUMA)
    # Most grey photos have no tint.
    if kind > 0.17:
        mixing *= np.exp(random.normal(0, 0.2 if kind > 0.9 else 0.06, (3, 1)))
    curve = 255 * gain * _LEVELS ** np.exp(random.normal(0, 0.25))
    curve += random.uniform(0, 60) * (1 - _LEVELS) * (random.random() < 0.2)
    return cv2.LUT(cv2.transform(image, mixing), np.minimum(curve + 0.5, 255).astype(np.uint8))


def _shaded(image: Array, random: np.random.Generator) -> Array:
    cells = random.integers(2, 5, 2)
    light = np.exp(random.normal(0, random.uniform(0.2, 1), cells))
    field = cv2.resize((255 * light / light.max()).astype(np.uint8), image.shape[1::-1])
    gain = (light.max() / light.mean()) ** 0.7
    return cv2.multiply(image, cv2.merge([field] * 3), scale=gain / 255)


@cache
def _noise() -> Array:
    shape = 2 * _LARGEST_SIDE, 2 * _LARGEST_SIDE
    random = np.random.default_rng(0)
    grain = random.normal(0, 28, (*shape, 1)) + random.normal(0, 14, (*shape, 3))
    return np.clip(128.5 + grain, 0, 255).astype(np.uint8)


def cut_off(image: Array, centre: complex, reach: complex, random: np.random.Generator) -> Array:
    """As if the photo ended about `reach` from a face's centre, on some or all of its sides."""
    height, width = image.shape[:2]
    shares = random.uniform(0.8, 1.4, 4) + 9 * (random.random(4) < 0.25)
    left, right = np.clip(centre.real + reach.real * shares[:2] * (-1, 1), 0, width).astype(int)
    top, bottom = np.clip(centre.imag + reach.imag * shares[2:] * (-1, 1), 0, height).astype(int)
    if left >= right or top >= bottom:
        return image
    border = cv2.BORDER_REPLICATE if random.random() < 0.8 else cv2.BORDER_CONSTANT
    margins = top, height - bottom, left, width - right
    ground = (int(random.integers(256)),) * 3
    return cv2.copyMakeBorder(image[top:bottom, left:right], *margins, border, value=ground)


def with_glasses(image: Array, landmarks: Points, random: np.random.Generator, dark: bool) -> Array:
    """Spectacles or sunglasses, drawn over the eyes."""
    eyes, across = landmarks[:2], landmarks[1] - landmarks[0]
    down = landmarks[3:].mean() - eyes.mean()
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    squareness = random.uniform(0.5, 1)
    x, y = (np.sign(wave) * np.abs(wave) ** squareness for wave in (np.cos(angles), np.sin(angles)))
    # Sunglasses come larger than spectacles.
    width, height = random.uniform((0.36, 0.2), (0.54, 0.44) if dark else (0.46, 0.34))
    half_width = max(abs(across), 0.5 * abs(down)) * width * -1j * down / abs(down)
    lens = half_width * x + down * (height * y + random.uniform(0, 0.08))
    lenses = [_polygon(eye + lens) for eye in eyes]
    drawn, rim = image.copy(), (random.integers(90) + random.integers(40, size=3)).tolist()
    if dark:
        tint = (random.integers(30) + random.integers(12, size=3)).tolist()
        cv2.fillPoly(drawn, lenses, tint, cv2.LINE_AA, 4)
        rim = tint if random.random() < 0.5 else rim
    bridge = _polygon(eyes + half_width * np.array([0.9, -0.9]) - 0.05 * down)
    thickness = max(round(abs(down) * random.uniform(0.03, 0.09)), 1)
    cv2.polylines(drawn, [*lenses, bridge], True, rim, thickness, cv2.LINE_AA, 4)
    opacity = min(random.uniform(0.75, 1.25), 1) if dark else random.uniform(0.4, 1)
    return cv2.addWeighted(drawn, opacity, image, 1 - opacity, 0)


def with_mask(image: Array, landmarks: Points, random: np.random.Generator) -> Array:
    """A plain mask over the nose and mouth."""
    eyes, mouth = landmarks[:2].mean(), landmarks[3:].mean()
    outline = np.array([0.2j, 0.95 + 0.45j, 0.8 + 1.3j, 1.8j, -0.8 + 1.3j, -0.95 + 0.45j])
    outline += random.normal(0, 0.08, 12).view(np.complex128)
    colour = (random.integers(200) + random.integers(56, size=3)).tolist()
    corners = _polygon(eyes - 1j * (mouth - eyes) * outline)
    return cv2.fillPoly(image.copy(), [corners], colour, cv2.LINE_AA, 4)


def _polygon(points: Points) -> Array:
    """In sixteenths of a pixel, with the first pixel's centre at 0, as OpenCV draws."""
    return np.rint(16 * (np.stack([points.real, points.imag], 1) - 0.5)).astype(np.int32)
