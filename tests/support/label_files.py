"""Invented labels, and the files that hold them."""

import io
import json
import zipfile

SPL = """<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="spl.xsl" type="text/xsl"?>
<document xmlns="urn:hl7-org:v3">
  <id root="doc-1"/><code code="34391-3" displayName="HUMAN PRESCRIPTION DRUG LABEL"/>
  <effectiveTime value="20260301"/><setId root="set-velotrin"/><versionNumber value="7"/>
  <author><assignedEntity><representedOrganization><name>Example Labs</name>
  </representedOrganization></assignedEntity></author>
  <component><structuredBody>
    <component><section><code code="48780-1"/><subject><manufacturedProduct>
      <manufacturedProduct>
        <code code="12345-678"/><name>Velotrin <suffix>XR</suffix></name>
        <asEntityWithGeneric><genericMedicine><name>velotrazine</name></genericMedicine>
        </asEntityWithGeneric>
        <ingredient classCode="IACT"><ingredientSubstance><code code="TALC1"/><name>TALC</name>
        </ingredientSubstance></ingredient>
        <ingredient classCode="ACTIB"><ingredientSubstance><code code="VELO1"/>
          <name>VELOTRAZINE SODIUM</name></ingredientSubstance></ingredient>
        <asContent><containerPackagedProduct><code code="12345-678-90"/>
        </containerPackagedProduct></asContent>
      </manufacturedProduct>
      <subjectOf><approval><id extension="NDA000001"/></approval></subjectOf>
      <consumedIn><substanceAdministration><routeCode displayName="ORAL"/>
      </substanceAdministration></consumedIn>
    </manufacturedProduct></subject></section></component>
    <component><section><code code="34068-7"/><title>2 DOSAGE AND ADMINISTRATION</title>
      <component><section><code code="42229-5"/><title>2.1 Kidneys</title>
        <text><!-- draft --><paragraph>Give 5 mg/m<sup>2</sup> if CrCl &lt; 30.</paragraph>
          <table><tbody><tr><td>≥ 30</td><td>10 mg</td></tr></tbody></table> After it.</text>
      </section></component>
    </section></component>
    <component><section><code code="43684-0"/><title>8 USE IN SPECIFIC POPULATIONS</title>
      <component><section><code code="42228-7"/><title>8.1 Pregnancy</title>
        <text>Avoid.</text></section></component>
      <component><section><code code="77290-5"/><title>8.2 Lactation</title>
        <text>Unknown.</text></section></component>
    </section></component>
  </structuredBody></component>
</document>"""


def record(generic, set_id=None, *, brand=None, route="ORAL", original=True, **fields):
    name = brand or generic.title()
    set_id = set_id or "-".join(generic.lower().replace(",", "").split())
    block = {
        "brand_name": [name],
        "generic_name": [generic.upper()],
        "substance_name": generic.upper().split(" AND "),
        "route": [route],
        "product_type": ["HUMAN PRESCRIPTION DRUG"],
    }
    return {
        "set_id": set_id,
        "id": f"{set_id}-1",
        "version": "1",
        "effective_time": "20260101",
        "spl_product_data_elements": [f"{name} {generic} {generic.upper()} TALC"],
        "indications_and_usage": [f"{name} is indicated for hypertension."],
        "dosage_and_administration": ["Give 5 mg/m² once daily if eGFR ≥ 30."],
        "openfda": block | ({"is_original_packager": [True]} if original else {}),
    } | fields


def bulk_json(records):
    return json.dumps({"meta": {"results": {"total": len(records)}}, "results": records}).encode()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def found(source, name, context=""):
    return [product.set_id for product in source.resolve(name, context).matches]


def tables(*each):
    def markup(rows):
        cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
        return f"<table><tbody><tr>{'</tr><tr>'.join(cells)}</tr></tbody></table>"

    return {
        "dosage_and_administration": [" ".join(" ".join(row) for rows in each for row in rows)],
        "dosage_and_administration_table": list(map(markup, each)),
    }


def dosed(generic, use, dosing, **fields):
    uses = [f"It is indicated for the treatment of {use}."]
    return record(generic, indications_and_usage=uses, dosage_and_administration=[dosing], **fields)
