rules:
  secrets-outside-env:
    # An environment would add a deployment to every pull request, and each of them needs the model keys anyway.
    ignore: [mco.yml]
