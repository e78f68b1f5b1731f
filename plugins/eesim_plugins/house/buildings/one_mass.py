"""The default building."""

import eesim
from eesim_plugins.house.buildings.site import Site


class OneMass(eesim.Building):
    """One thermal mass, with the numbers of `[world]`. It is solved exactly."""

    def start(self, site: Site) -> None:
        self._mass = site.rated
        self._indoor_c = site.indoor_c

    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        heat_kw, drawn_kw = self._mass.power(share, outdoor_c)
        self._indoor_c = self._mass.indoor_after(self._indoor_c, outdoor_c, heat_kw, hours)
        return self._indoor_c, heat_kw, drawn_kw

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float:
        heat_kw, _ = self._mass.power(share, outdoor_c)
        return float(self._mass.indoor_after(self._indoor_c, outdoor_c, heat_kw, hours))
