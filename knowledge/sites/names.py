"""The generators as the `site` setting and the console name them."""

NO_SITE = "none"
TITLES = {
    "mkdocs": "MkDocs",
    "docusaurus": "Docusaurus",
    "hugo": "Hugo",
    "jekyll": "Jekyll",
    "eleventy": "Eleventy",
    "vitepress": "VitePress",
    "gitbook": "GitBook",
    "github-wiki": "A GitHub wiki",
    "azure-wiki": "An Azure DevOps wiki",
    NO_SITE: "No site: plain notes",
}


def count_key(generator: str) -> str:
    """The name, among a run's counts, of how many notes it serves."""
    return f"site_{generator}"
