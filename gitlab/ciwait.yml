# Two jobs to extend. docs/gitlab.md has examples.
#
# .ciwait-run runs your deploy command in your own image, and judges what it deployed:
#   CIWAIT_RUN        the command, as a shell script
#   CIWAIT_SOURCE     what pip installs if the image has no ciwait
#
# .ciwait checks an earlier job's deploy:
#   CIWAIT_SINCE      whatever was deployed since then, such as $CI_PIPELINE_CREATED_AT or 10m
#   CIWAIT_IMAGE      otherwise the published image
#
# Both take these:
#   CIWAIT_FILE       wait files or manifests, one a line
#   CIWAIT_RESOURCES  such as "deployment/api job/migrate"
#   CIWAIT_RELEASE    a Helm release
#   CIWAIT_NAMESPACE  otherwise KUBE_NAMESPACE, or the context's
#   CIWAIT_TIMEOUT    otherwise 5m
#   CIWAIT_EVIDENCE   "true" keeps the logs, events and objects of what did not pass
#   CIWAIT_COMMENT    "true" comments on the merge request, with CIWAIT_GITLAB_TOKEN
#   CIWAIT_ARGS       any other arguments, split at white space
#   KUBE_CONTEXT      the agent's context, as "group/project:agent"; ciwait reads it itself

.ciwait:
  image:
    name: $CIWAIT_IMAGE
    entrypoint: [""]
  variables:
    CIWAIT_IMAGE: ghcr.io/OWNER/ciwait:1
  script:
    # Values are only ever expanded into arguments, so none but CIWAIT_RUN can run as a command.
    - &gate |
      (
        set -f
        set -- --junit=ciwait-junit.xml --summary=ciwait-summary.md --report=ciwait-report.json
        namespace=${CIWAIT_NAMESPACE:-${KUBE_NAMESPACE:-}}
        if [ -n "$namespace" ]; then set -- "$@" "--namespace=$namespace"; fi
        if [ "${CIWAIT_EVIDENCE:-}" = true ]; then set -- "$@" --evidence=ciwait-evidence; fi
        if [ "${CIWAIT_COMMENT:-}" = true ]; then set -- "$@" --comment; fi
        if [ -n "${CIWAIT_RELEASE:-}" ]; then set -- "$@" "--release=$CIWAIT_RELEASE"; fi
        while read -r file; do
          if [ -n "$file" ]; then set -- "$@" "--filename=$file"; fi
        done <<FILES
      ${CIWAIT_FILE:-}
      FILES
        if [ -n "${ciwait_shell:-}" ]; then
          # ciwait reads CIWAIT_TIMEOUT itself. As a flag, it would also limit the command.
          exec "$ciwait_program" run "$@" ${CIWAIT_RESOURCES:-} ${CIWAIT_ARGS:-} -- $ciwait_shell -c "$CIWAIT_RUN"
        fi
        if [ -n "${CIWAIT_TIMEOUT:-}" ]; then set -- "$@" "--timeout=$CIWAIT_TIMEOUT"; fi
        if [ -n "${CIWAIT_SINCE:-}" ]; then set -- "$@" "--since=$CIWAIT_SINCE"; fi
        exec ciwait "$@" ${CIWAIT_RESOURCES:-} ${CIWAIT_ARGS:-}
      )
  artifacts: &reports
    when: always
    paths:
      - ciwait-junit.xml
      - ciwait-summary.md
      - ciwait-report.json
      - ciwait-evidence
    reports:
      junit: ciwait-junit.xml

.ciwait-run:
  variables:
    CIWAIT_SOURCE: https://github.com/OWNER/ciwait/archive/refs/tags/v1.tar.gz
  script:
    - |
      if [ -z "${CIWAIT_RUN:-}" ]; then echo "Set CIWAIT_RUN to the deploy command." >&2; exit 2; fi
      ciwait_program=ciwait ciwait_shell="sh -e"
      if command -v bash >/dev/null; then ciwait_shell="bash -e -o pipefail"; fi
      if ! command -v ciwait >/dev/null; then
        if ! python3 -c 'import ensurepip' 2>/dev/null; then
          if command -v apk >/dev/null; then apk add --quiet --no-cache python3
          else apt-get update -qq && apt-get install -qq --yes python3-venv; fi
        fi
        ciwait_folder=$(mktemp -d)
        ciwait_program=$ciwait_folder/bin/ciwait
        python3 -m venv "$ciwait_folder" && "$ciwait_folder/bin/pip" install --quiet "$CIWAIT_SOURCE" ||
          { echo "Add ciwait, or Python 3.11 or later with venv, to this job's image." >&2; exit 2; }
      fi
    - *gate
  artifacts: *reports
