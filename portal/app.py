"""The application factory."""

import os
from collections.abc import Mapping
from typing import Any

from flask import Flask
from flask_bootstrap import Bootstrap5
from werkzeug.middleware.proxy_fix import ProxyFix

import config
from portal import views
from portal.models import db, engine
from portal.mturk import endpoint
from portal.operations import secret_key, timings


def create_app(overrides: Mapping[str, Any] | None = None, environ: Mapping[str, str] = os.environ) -> Flask:
    """The application, with its database made or upgraded."""
    app = Flask("hitline", root_path=str(config.ROOT))
    app.config.update(config.load(environ), **(overrides or {}))
    if proxies := app.config["TRUSTED_PROXIES"]:
        app.wsgi_app = ProxyFix(  # type: ignore[method-assign]
            app.wsgi_app, x_for=proxies, x_proto=proxies, x_host=proxies, x_prefix=proxies
        )
    db.init_app(app)
    with app.app_context():
        engine.prepare(db.engine)
        if app.config["SECRET_KEY_IS_GENERATED"] and app.config["DATABASE_MAY_BE_SHARED"]:
            app.secret_key = secret_key.agree_on(app.config["SECRET_KEY"])
        timings.init_app(app)
    Bootstrap5(app)
    views.init_app(app)
    app.register_blueprint(endpoint.blueprint)
    return app
