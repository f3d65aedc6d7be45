from support.server import serving


def test_every_route_runs_with_its_example_in_the_order_shown():
    with serving() as server:
        paths = server.http.get("/openapi.json").json()["paths"]
        routes = [(verb, path, paths[path][verb]) for path in paths for verb in paths[path]]
        given, statuses = {}, {}
        for verb, path, operation in sorted(routes, key=lambda route: route[0] == "delete"):
            given |= {
                p["name"]: p["example"] for p in operation.get("parameters", []) if "example" in p
            }
            content = operation.get("requestBody", {}).get("content")
            body = content and content["application/json"]["example"]
            if body and "fact" in body:
                facts = server.http.get(f"/threads/{given['thread_id']}/case").json()["facts"]
                body["fact"] = next(fact["id"] for fact in facts if fact["kind"] == "age")
            accepted = next(iter(operation["responses"].get("200", {}).get("content", ["*/*"])))
            url, headers = path.format(**given), {"Accept": accepted}
            response = server.http.request(verb, url, json=body, headers=headers)
            statuses[verb, path] = response.status_code
            assert "RUN_ERROR" not in response.text and '"isError":true' not in response.text
            if response.status_code == 202:
                given.setdefault("thread_id", response.json()["thread_id"])
                result = server.finish(response.json()["thread_id"])["result"]
                given["evidence_id"] = next((item["id"] for item in result["evidence"]), None)
                if path.endswith("/resume"):
                    assert result["status"] == "answered"

    refused = {route: status for route, status in statuses.items() if status >= 300}
    assert not refused
