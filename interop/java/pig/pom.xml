<?xml version="1.0" encoding="UTF-8"?>
<!-- The classpath of the Java files beside this one: Pig, with its loaders for other formats. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bale.interop</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>pig</artifactId>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client</artifactId><version>${hadoop.version}</version></dependency>
    <dependency>
      <groupId>org.apache.pig</groupId><artifactId>pig</artifactId><version>0.18.0</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.pig</groupId><artifactId>piggybank</artifactId><version>0.17.0</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>org.apache.parquet</groupId><artifactId>parquet-pig</artifactId><version>1.15.0</version></dependency>
    <!-- AvroStorage calls constructors that later Avro lacks. -->
    <dependency><groupId>org.apache.avro</groupId><artifactId>avro</artifactId><version>1.8.2</version></dependency>
    <dependency><groupId>org.apache.avro</groupId><artifactId>avro-mapred</artifactId><version>1.8.2</version></dependency>
    <dependency><groupId>org.antlr</groupId><artifactId>antlr-runtime</artifactId><version>3.5.3</version></dependency>
    <dependency><groupId>joda-time</groupId><artifactId>joda-time</artifactId><version>2.15.2</version></dependency>
    <dependency><groupId>jline</groupId><artifactId>jline</artifactId><version>2.14.6</version></dependency>
    <dependency><groupId>dk.brics.automaton</groupId><artifactId>automaton</artifactId><version>1.11-8</version></dependency>
    <dependency><groupId>commons-lang</groupId><artifactId>commons-lang</artifactId><version>2.6</version></dependency>
    <dependency><groupId>commons-collections</groupId><artifactId>commons-collections</artifactId><version>3.2.2</version></dependency>
    <dependency><groupId>org.codehaus.jackson</groupId><artifactId>jackson-mapper-asl</artifactId><version>1.9.13</version></dependency>
    <dependency><groupId>io.airlift</groupId><artifactId>aircompressor</artifactId><version>${aircompressor.version}</version></dependency>
    <dependency><groupId>at.yawk.lz4</groupId><artifactId>lz4-java</artifactId><version>${lz4.version}</version></dependency>
  </dependencies>
</project>
