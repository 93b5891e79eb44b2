<gendarme>
  <ruleset name="default">
    <!-- ErrorCodes are constants so that they can be the cases of a switch. A time that the server sent
         and that cannot be parsed should throw. -->
    <rules include="*" exclude="AvoidVisibleConstantFieldRule | PreferTryParseRule"
           from="Gendarme.Rules.BadPractice.dll" />
    <rules include="*" from="Gendarme.Rules.Concurrency.dll" />
    <!-- These two cannot tell who owns an object. -->
    <rules include="*" exclude="DisposableFieldsShouldBeDisposedRule | EnsureLocalDisposalRule"
           from="Gendarme.Rules.Correctness.dll" />
    <!-- The first two misread the code that `async` compiles to. A LaurelsException always has a code, and a
         disposed client throws from one place. -->
    <rules include="*"
           exclude="DoNotSwallowErrorsCatchingNonSpecificExceptionsRule | DoNotThrowInNonCatchClausesRule | MissingExceptionConstructorsRule | UseObjectDisposedExceptionRule"
           from="Gendarme.Rules.Exceptions.dll" />
    <rules include="*" from="Gendarme.Rules.Performance.dll" />
    <rules include="*" from="Gendarme.Rules.Portability.dll" />
    <rules include="*" from="Gendarme.Rules.Security.dll" />
    <rules include="*" from="Gendarme.Rules.Security.Cas.dll" />
  </ruleset>
</gendarme>
