"""The .meta files of a Unity package. In a read-only package, Unity ignores a file that has none."""

import uuid


def meta_files(package, generated):
    """One for each file and folder. Its id comes from the path, so it is the same at every run."""
    files = {path for path in [*package.rglob("*"), *generated] if package in path.parents}
    files = {path for path in files if path.suffix != ".meta" and not path.name.startswith(".")}
    folders = {folder for path in files for folder in path.parents if package in folder.parents}
    metas = {}
    for path in sorted(files | folders):
        id = uuid.uuid5(uuid.NAMESPACE_URL, f"laurels/{path.relative_to(package).as_posix()}").hex
        folder = "folderAsset: yes\n" if path in folders else ""
        metas[path.with_name(f"{path.name}.meta")] = f"fileFormatVersion: 2\nguid: {id}\n{folder}"
    return metas
