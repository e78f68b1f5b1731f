"""Where the sun is, and how much of its light falls on a surface."""

from dataclasses import dataclass

import numpy as np

FACINGS = ("north", "east", "south", "west", "up")
_NORMALS = np.array([[0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0], [0, 0, 1]])
_ALBEDO = 0.2
_SOLAR_W_PER_M2 = 1361.0
_LOWEST_SINE = 0.065
"""Of the sun's height. Below it, direct light cannot be told from what falls on the level."""


@dataclass(frozen=True)
class Place:
    latitude: float
    """Degrees north."""
    longitude: float
    """Degrees east."""
    utc_offset_h: float
    """Of the clock that the times are on."""

    def towards_sun(self, times: np.ndarray) -> np.ndarray:
        """(3, times): unit vectors, as east, north and up. From the Astronomical Almanac."""
        since_2000 = (times - np.datetime64("2000-01-01T12")) / np.timedelta64(1, "D")
        days = since_2000 - self.utc_offset_h / 24
        anomaly = np.radians(357.528 + 0.9856003 * days)
        mean_longitude = 280.460 + 0.9856474 * days
        ecliptic = np.radians(mean_longitude + 1.915 * np.sin(anomaly) + 0.02 * np.sin(2 * anomaly))
        tilt = np.radians(23.437)
        ascension = np.arctan2(np.cos(tilt) * np.sin(ecliptic), np.cos(ecliptic))
        declination = np.arcsin(np.sin(tilt) * np.sin(ecliptic))
        hour_angle = np.radians(mean_longitude + 360 * days + self.longitude) - ascension
        latitude = np.radians(self.latitude)
        across = np.cos(declination) * np.cos(hour_angle)
        return np.array(
            [
                -np.cos(declination) * np.sin(hour_angle),
                np.sin(declination) * np.cos(latitude) - across * np.sin(latitude),
                np.sin(declination) * np.sin(latitude) + across * np.cos(latitude),
            ]
        )

    def while_up(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In short periods: the sun's mean direction while it is up, and for what share it is."""
        first = self.towards_sun(starts)
        last = self.towards_sun(ends)
        rising = first[2] < last[2]
        low = np.where(rising, first, last)
        high = np.where(rising, last, first)
        lit = (high[2] / (high[2] - low[2]).clip(1e-12)).clip(0, 1)
        middle = high + (low - high) * lit / 2
        return middle / np.linalg.norm(middle, axis=0), lit


@dataclass(frozen=True, eq=False)
class Sunlight:
    """At some times, in W/m2."""

    towards_sun: np.ndarray
    direct: np.ndarray
    """On a surface that faces the sun."""
    diffuse: np.ndarray
    """From the rest of the sky, on the level."""

    @classmethod
    def from_level(cls, towards_sun: np.ndarray, level: np.ndarray) -> "Sunlight":
        """Split all the light on the level, by Erbs, Klein and Duffie (1982)."""
        sine = towards_sun[2]
        clearness = (level / (_SOLAR_W_PER_M2 * sine.clip(_LOWEST_SINE))).clip(0, 1)
        middling = np.polyval([12.336, -16.638, 4.388, -0.1604, 0.9511], clearness)
        share = np.where(clearness <= 0.22, 1 - 0.09 * clearness, middling)
        share = np.where(clearness > 0.8, 0.165, share)
        diffuse = np.where(sine > _LOWEST_SINE, share * level, level)
        return cls(towards_sun, (level - diffuse) / sine.clip(_LOWEST_SINE), diffuse)

    @classmethod
    def usual(cls, towards_sun: np.ndarray) -> "Sunlight":
        """Under average cloud: the mean of two clear days and an overcast one."""
        clear = cls.from_level(towards_sun, under_cloud(towards_sun, 0.0))
        overcast = under_cloud(towards_sun, 100.0)
        return cls(towards_sun, 2 * clear.direct / 3, (2 * clear.diffuse + overcast) / 3)

    @property
    def level(self) -> np.ndarray:
        return np.asarray(self.direct * self.towards_sun[2].clip(0) + self.diffuse)

    def on_facings(self, falloff: float = 0.0) -> np.ndarray:
        """(facings, times), with an even sky and light from the ground.

        Behind glass, direct light is weighed by 1 - falloff (1 / cosine - 1), relative to the mean
        of that over light from all round, which is 1 / (1 + falloff).
        """
        sky = (1 + _NORMALS[:, 2:]) / 2
        direct = np.where(self.towards_sun[2] > 0, self.direct, 0)
        cosine = _NORMALS @ self.towards_sun
        beam = direct * (1 + falloff) * (cosine - falloff * (1 - cosine)).clip(0)
        return np.asarray(beam + sky * self.diffuse + (1 - sky) * _ALBEDO * self.level)


def under_cloud(towards_sun: np.ndarray, cloud_pct: np.ndarray | float) -> np.ndarray:
    """The light on the level, in W/m2. The clear sky is Haurwitz's (1945)."""
    sine = towards_sun[2].clip(1e-9)
    return np.asarray(share_through(cloud_pct) * 1098 * sine * np.exp(-0.057 / sine))


def share_through(cloud_pct: np.ndarray | float) -> np.ndarray:
    """Of a clear sky's light, by Kasten and Czeplak (1980)."""
    return np.asarray(1 - 0.75 * (cloud_pct / 100) ** 3.4)
