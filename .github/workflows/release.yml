# Releases the version in src/ciwait/__init__.py. Start it by hand, on the commit to release.
name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: .ci/run

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      attestations: write
      contents: write
      id-token: write
      packages: write
    steps:
      - uses: actions/checkout@v7

      - id: names
        name: Name the release
        run: |
          version=$(PYTHONPATH=src python3 -c 'import ciwait; print(ciwait.__version__)')
          if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
            echo "::error::$version is not MAJOR.MINOR.PATCH"
            exit 1
          fi
          if [ -n "$(git ls-remote --tags origin "refs/tags/v$version")" ]; then
            echo "::error::v$version is already released. Raise __version__ first."
            exit 1
          fi
          {
            echo "version=$version"
            echo "major=${version%%.*}"
            echo "image=ghcr.io/${GITHUB_REPOSITORY,,}"
          } >> "$GITHUB_OUTPUT"

      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - id: build
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          provenance: mode=max
          sbom: true
          tags: ${{ steps.names.outputs.image }}:${{ steps.names.outputs.version }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ steps.names.outputs.version }}

      - name: Run the image on both platforms
        env:
          IMAGE: ${{ steps.names.outputs.image }}@${{ steps.build.outputs.digest }}
        run: |
          for platform in linux/amd64 linux/arm64; do
            echo '{resource: pod/smoke, cel: has(status.phase)}' |
              docker run --rm -i --read-only --user 65534 --platform "$platform" "$IMAGE" validate -f -
            docker image rm "$IMAGE" # a digest names only one local image at a time
          done

      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.names.outputs.image }}
          subject-digest: ${{ steps.build.outputs.digest }}
          push-to-registry: true

      - name: Tag the release and move the major tags
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.names.outputs.version }}
          MAJOR: ${{ steps.names.outputs.major }}
          NAME: ${{ steps.names.outputs.image }}
          DIGEST: ${{ steps.build.outputs.digest }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/tag-release.sh "$VERSION" "$NAME@$DIGEST"
          docker buildx imagetools create --tag "$NAME:$MAJOR" "$NAME@$DIGEST"
          gh release create "v$VERSION" --verify-tag --generate-notes
