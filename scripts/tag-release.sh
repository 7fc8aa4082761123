#!/usr/bin/env bash
# Tags a release whose action and GitLab template use its published image.
#   scripts/tag-release.sh VERSION IMAGE
# The commit is reachable only from the tags: the branch keeps building from the Dockerfile.
set -euo pipefail

version=$1
image=$2
major=v${version%%.*}

git switch --quiet --detach
sed -i.old -e '/# A release replaces this/d' -e "s|^  image: Dockerfile$|  image: docker://$image|" action.yml
source=https://github.com/${GITHUB_REPOSITORY:-OWNER/ciwait}/archive/refs/tags/v$version.tar.gz
sed -i.old -e "s|^\(    CIWAIT_IMAGE:\) .*|\1 $image|" -e "s|^\(    CIWAIT_SOURCE:\) .*|\1 $source|" gitlab/ciwait.yml
for file in action.yml gitlab/ciwait.yml; do
  rm "$file.old" # the only form of sed -i that GNU and BSD share leaves a copy
  grep -qF "$image" "$file" || { echo "$file has no image line to replace" >&2; exit 1; }
done

git commit --quiet -m "Release $version" action.yml gitlab/ciwait.yml
git tag "v$version"
git tag --force "$major"
git push --quiet --atomic origin "refs/tags/v$version" "+refs/tags/$major"
