<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"><model>
<listOfCompartments><compartment id="cell" size="2"/></listOfCompartments>
<listOfSpecies><species id="X" compartment="cell" initialConcentration="25"/></listOfSpecies>
<listOfParameters><parameter id="k" value="1"/></listOfParameters>
<listOfReactions><reaction id="decay" reversible="false">
<listOfReactants><speciesReference species="X" stoichiometry="1"/></listOfReactants>
<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><times/><ci>cell</ci><ci>k</ci><ci>X</ci></apply>
</math></kineticLaw></reaction></listOfReactions>
<listOfEvents><event><trigger><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><geq/><csymbol definitionURL="http://www.sbml.org/sbml/symbols/time">t</csymbol><cn>1</cn></apply>
</math></trigger><listOfEventAssignments><eventAssignment variable="X">
<math xmlns="http://www.w3.org/1998/Math/MathML"><cn>10</cn></math>
</eventAssignment></listOfEventAssignments></event></listOfEvents>
</model></sbml>
