"""The source of the Grafana dashboards in the chart. `./dev golden` writes their JSON."""

from tools.dashboards import fleet, node, owners

DASHBOARDS = {"fleet": fleet.DASHBOARD, "node": node.DASHBOARD, "owners": owners.DASHBOARD}
